// The constants of Adam (Kingma and Ba, 2015).

/** The decay rates of the first and second moments: beta1 and beta2 in the paper. */
export const firstMomentDecay = 0.9;
export const secondMomentDecay = 0.999;
export const epsilon = 1e-8;

/** Returns the step size with Adam's bias correction. `stepNumber` is one-based. */
export function getStepSize(learningRate: number, stepNumber: number): number {
  return (
    (learningRate * Math.sqrt(1 - secondMomentDecay ** stepNumber)) /
    (1 - firstMomentDecay ** stepNumber)
  );
}
