export const logistic = (logOdds: number) => 1 / (1 + Math.exp(-logOdds));

/** The inverse of `logistic`. `probability` is clamped, so the result is finite for 0 and 1. */
export function logit(probability: number): number {
  const clamped = Math.min(1 - 1e-15, Math.max(1e-15, probability));
  return Math.log(clamped / (1 - clamped));
}
