import type { Variant } from '../../map/variants.ts';

export const paperMethods = [
  'handcrafted',
  'graph2vec',
  'deepkernel',
  'diffpool',
  'u2gnn',
] as const;
export type PaperMethod = (typeof paperMethods)[number];

/** Tables IV and VI of the TSGN paper: F1 in percent on EtherG1 to EtherG6. */
export const published: Record<PaperMethod, Record<Variant, number[]>> = {
  handcrafted: {
    tn: [74.29, 79.86, 83.86, 76.21, 81.35, 86.64],
    tsgn: [75.57, 79.0, 85.43, 77.86, 81.86, 88.29],
    directed: [77.5, 80.07, 85.0, 81.07, 83.35, 89.57],
    temporal: [84.14, 85.71, 88.86, 81.43, 85.71, 89.43],
    multiple: [95.0, 95.28, 92.29, 92.71, 93.0, 91.14],
  },
  graph2vec: {
    tn: [69.07, 71.79, 64.43, 72.57, 73.0, 70.86],
    tsgn: [69.57, 72.43, 70.29, 73.29, 73.0, 72.57],
    directed: [73.57, 73.0, 68.5, 73.57, 76.79, 71.5],
    temporal: [76.43, 79.0, 73.43, 76.0, 79.29, 75.57],
    multiple: [79.57, 76.86, 70.0, 74.86, 73.14, 71.43],
  },
  deepkernel: {
    tn: [72.71, 75.29, 73.57, 76.43, 73.71, 74.57],
    tsgn: [74.29, 77.57, 68.71, 75.29, 75.29, 75.86],
    directed: [73.86, 73.86, 69.71, 73.86, 77.14, 78.0],
    temporal: [77.71, 78.57, 75.0, 76.14, 78.71, 77.57],
    multiple: [79.43, 79.0, 80.57, 78.86, 78.29, 77.0],
  },
  diffpool: {
    tn: [81.29, 87.0, 95.0, 93.36, 92.36, 93.79],
    tsgn: [89.71, 96.29, 96.29, 91.43, 96.57, 95.57],
    directed: [93.14, 92.29, 97.0, 93.43, 94.07, 94.29],
    temporal: [89.29, 94.71, 96.71, 94.14, 96.14, 98.43],
    multiple: [91.71, 91.57, 95.86, 96.71, 90.0, 88.57],
  },
  u2gnn: {
    tn: [76.57, 76.57, 70.43, 75.85, 75.71, 73.0],
    tsgn: [75.29, 76.0, 71.29, 75.29, 76.0, 77.14],
    directed: [76.0, 77.71, 72.86, 76.43, 78.57, 78.0],
    temporal: [80.71, 84.71, 73.29, 79.14, 82.0, 78.0],
    multiple: [81.14, 83.43, 81.86, 77.86, 78.43, 79.57],
  },
};

/** The sizes of one data set. */
export interface SetShape {
  graphs: number;
  /** The mean and the maximum over the graphs of a set. */
  nodes: [number, number];
  plain: [number, number];
  directed: [number, number];
  multiedge: [number, number];
}

/** Table II, for EtherG1 to EtherG6. It prints 23 for the mean multi-edges of EtherG3, whose released files have 237. */
export const tableTwo: SetShape[] = [
  { graphs: 700, nodes: [7, 13], plain: [6, 12], directed: [6, 12], multiedge: [8, 13] },
  { graphs: 700, nodes: [14, 33], plain: [13, 32], directed: [13, 32], multiedge: [20, 34] },
  {
    graphs: 700,
    nodes: [96, 4972],
    plain: [95, 4972],
    directed: [100, 4985],
    multiedge: [237, 12209],
  },
  { graphs: 700, nodes: [7, 13], plain: [7, 20], directed: [7, 21], multiedge: [163, 24317] },
  { graphs: 700, nodes: [14, 33], plain: [17, 58], directed: [18, 65], multiedge: [465, 24354] },
  {
    graphs: 700,
    nodes: [96, 4972],
    plain: [161, 7534],
    directed: [174, 10745],
    multiedge: [1765, 68959],
  },
];

/** Table V: seconds to construct each of EtherG1 to EtherG6. */
export const tableFive = {
  tsgn: [2.42, 3.29, 605.79, 3.58, 6.54, 801.93],
  directed: [2.35, 2.62, 93.28, 3.45, 5.92, 202.49],
  temporal: [2.29, 2.6, 71.62, 3.31, 5.56, 165.96],
};
