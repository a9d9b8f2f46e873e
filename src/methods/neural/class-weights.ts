/** Returns two weights for each label, in class order: `trueClassWeight` for the label's own class. */
export function createClassWeights(
  labels: Uint8Array,
  trueClassWeight: number,
  otherClassWeight: number,
): Float32Array {
  return new Float32Array(2 * labels.length).map((_, index) =>
    labels[index >> 1] === index % 2 ? trueClassWeight : otherClassWeight,
  );
}
