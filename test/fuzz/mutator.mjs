// A seeded random generator and mutators. A case's seed determines all of its choices.

export function createRandom(seed) {
  let state = seed;
  const nextFloat = () => {
    state = (state + 0x9e3779b9) >>> 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
  const nextInt = (bound) => Math.floor(nextFloat() * bound);
  return {
    nextInt,
    pick: (items) => items[nextInt(items.length)],
    oneIn: (denominator) => nextInt(denominator) === 0,
  };
}

const edgeNumbers = [
  0,
  -0,
  1,
  2,
  3,
  7,
  16,
  17,
  64,
  255,
  256,
  1000,
  -1,
  0.5,
  1e-300,
  NaN,
  -Infinity,
  2 ** 60,
];
const edgeElements = [...edgeNumbers, Infinity, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1, 65_536, 1e300];
const edgeStrings = [
  '',
  ' ',
  'tn',
  'tsgn',
  'multiple',
  'teg',
  '0x',
  '\0',
  '\ud800',
  "'",
  '"',
  '__proto__',
  'x'.repeat(5000),
];
const edgeValues = [
  undefined,
  null,
  true,
  1n,
  [],
  {},
  [null],
  new Uint32Array(),
  new Float64Array(3),
  new Uint8Array(5),
];

function mutateTypedArray(array, random) {
  if (random.oneIn(4)) return array.slice(0, random.oneIn(2) ? -1 : random.nextInt(array.length));
  const changed = array.slice();
  for (let count = 1 + random.nextInt(3); count > 0 && array.length > 0; count--) {
    // Bias towards the start of the array, which holds headers.
    const index = random.nextInt(random.oneIn(2) ? Math.min(12, array.length) : array.length);
    const neighbor = Number(array[index]) + random.nextInt(5) - 2;
    const value = random.pick([
      neighbor,
      neighbor,
      Number(random.pick(array)),
      random.pick(edgeElements),
    ]);
    changed[index] = array instanceof BigUint64Array ? BigInt(random.nextInt(99)) : value;
  }
  return changed;
}

/** Returns a copy of `value` with one mutation at any depth. `isExcluded` values are not mutated. */
export function mutate(value, random, isExcluded = () => false) {
  if (isExcluded(value)) return value;
  if (random.oneIn(15)) return random.pick([...edgeValues, ...edgeNumbers, ...edgeStrings]);
  if (typeof value === 'number')
    return random.pick([value + 1, value - 1, 2 * value, random.pick(edgeNumbers)]);
  if (typeof value === 'string') return random.pick([value.slice(1), ...edgeStrings]);
  if (typeof value === 'boolean') return !value;
  if (ArrayBuffer.isView(value)) return mutateTypedArray(value, random);
  if (Array.isArray(value) && random.oneIn(3))
    return random.pick([value.slice(1), [...value, ...value], value.toReversed()]);
  const key = random.pick(Object.keys(value ?? {}));
  if (key === undefined) return random.pick(edgeValues);
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, {
    [key]: mutate(value[key], random, isExcluded),
  });
}

const fragments = [
  '"',
  ',',
  ';',
  '\t',
  '\n',
  '\r',
  '\0',
  '\xff',
  '\xef\xbb\xbf',
  '{',
  '}',
  '[',
  ']',
  ':',
  '\\',
  "'",
  '-',
  '.',
  'e99',
  '0x',
  'null',
  '\x01',
  '\xff\xff\xff\xff',
  '\0\0\0\0',
];

export function mutateBytes(bytes, random) {
  let text = bytes.toString('latin1');
  for (let count = 1 + random.nextInt(3); count > 0; count--) {
    const index = random.nextInt(random.oneIn(3) ? Math.min(60, text.length) : text.length);
    const copyOffset = random.nextInt(text.length);
    const fragment = random.pick([
      random.pick(fragments),
      random.pick(fragments),
      String.fromCodePoint(random.nextInt(256)),
      text.slice(copyOffset, copyOffset + random.nextInt(60)),
    ]);
    const removedCount = random.pick([
      fragment.length,
      fragment.length,
      0,
      random.nextInt(20),
      random.oneIn(4) ? Infinity : 1,
    ]);
    text = text.slice(0, index) + fragment + text.slice(index + removedCount);
  }
  return Buffer.from(text, 'latin1');
}
