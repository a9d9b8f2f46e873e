/** Returns a generator of uniform numbers in [0, 1): a Weyl sequence through a 32-bit mixer. */
export function createRandom(seed: number, stream = 0): () => number {
  let state = mixBits(mixBits(mixBits(seed) + Math.floor(seed / 2 ** 32)) + stream);
  return () => {
    state = (state + 0x9e3779b9) >>> 0;
    return mixBits(state) / 2 ** 32;
  };
}

function mixBits(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return (bits ^ (bits >>> 15)) >>> 0;
}

export function toShuffled<T>(items: readonly T[], random: () => number): T[] {
  return items
    .map((item) => ({ item, key: random() }))
    .toSorted((a, b) => a.key - b.key)
    .map(({ item }) => item);
}
