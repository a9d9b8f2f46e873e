// The values published by Chen et al. (2021). Scores are in percent.

export const trainFractions = [0.6, 0.7, 0.8] as const;

/** Table I: addresses, transactions and average degree. */
export const publishedSizes = {
  Sum: [790_849, 3_383_022, NaN],
  Average: [395.42, 1691.51, 4.86],
  Maximum: [4934, 110_060, 7.09],
  Minimum: [2, 1, 1],
};

/** Table II: precision, recall and F1 at each training fraction. `received` is not in the paper. */
export const publishedScores = {
  received: [],
  density: [50.41, 99.3, 66.87, 50.41, 99.3, 66.87, 50.41, 99.3, 66.87],
  repeat: [46.94, 51.78, 49.25, 48.16, 62.35, 54.35, 48.53, 69.62, 57.19],
  deepwalk: [76.85, 68.85, 72.63, 77.9, 71.2, 74.4, 78.15, 72.7, 75.33],
  node2vec: [81.65, 70.35, 75.58, 82.3, 72.2, 76.92, 82.65, 74.85, 78.56],
  trans2vec: [78.65, 77.9, 78.27, 88.65, 86.55, 87.59, 91.45, 87.65, 89.51],
  tedge: [79.05, 76.2, 77.6, 87.45, 76.65, 81.69, 88.75, 78.55, 83.34],
  i2bgnn: [88.65, 91.45, 90.03, 89.2, 91.55, 90.36, 89.2, 92.05, 90.6],
  mcgc: [90.5, 91.55, 91.02, 90.55, 92.1, 91.32, 90.75, 92.85, 91.79],
  tegdetector: [95.9, 95.6, 95.75, 96.55, 96.75, 96.65, 96.3, 96.25, 96.28],
} satisfies Record<string, number[]>;

export type MethodRow = keyof typeof publishedScores;

export const methodRows = [
  'received',
  'density',
  'repeat',
  'deepwalk',
  'node2vec',
  'trans2vec',
  'tedge',
  'i2bgnn',
  'mcgc',
  'tegdetector',
] as const satisfies MethodRow[];

/** Table III: precision, recall and F1. */
export const ablations = [
  { name: 'TEGD-ave', options: { pooling: 'mean' }, published: [95.48, 95.53, 95.5] },
  { name: 'TEGD-max', options: { pooling: 'max' }, published: [95.24, 95.25, 95.25] },
  { name: 'TEGDetector_S', options: { timeWeights: 'equal' }, published: [94.51, 94.56, 94.5] },
  { name: 'TEGDetector', options: {}, published: [96.55, 96.75, 96.65] },
] as const;

/** The losses that the paper's text states for Figures 5 and 6, whose points it does not list. */
export const publishedLosses: Record<string, Partial<Record<'ratio' | 'gradient', string>>> = {
  TEGDetector: { ratio: '13.5', gradient: '9.0 of precision' },
  TEGDetector_S: { ratio: '21.3', gradient: '8.9 of precision' },
  mcgc: { gradient: '10.1 of precision' },
  i2bgnn: { gradient: '11.4 of precision' },
};
