// The data of a chart page. These types are shared with the browser code in pages/.

export interface Axis {
  label: string;
  /** The range of the axis. Default: from 0 to 1. */
  domain?: [number, number];
}

export interface Series {
  name: string;
  /** `spread` is the length of the error bar above and below `y`. */
  points: { x: number; y: number; spread?: number }[];
  /** Draws the series as a dashed baseline, such as that of a random classifier. */
  isReference?: boolean;
}

export type Chart = { title: string; note: string } & (
  | { kind: 'lines'; x: Axis; y: Axis; series: Series[]; hasDots?: boolean }
  | {
      kind: 'map';
      points: { x: number; y: number; name: string; group: string; isFaint: boolean }[];
    }
  | {
      kind: 'matrix';
      rows: string;
      columns: string;
      cells: { row: string; column: string; count: number; share: number }[];
    }
  | {
      kind: 'dots';
      label: string;
      isLogarithmic: boolean;
      points: { row: string; series: string; value: number; text: string }[];
    }
);

export interface ChartPage {
  title: string;
  subtitle: string;
  /** A table above the charts. Its first row is the header. A wide table spans the page. */
  table?: { title: string; rows: string[][]; isWide?: boolean };
  charts: Chart[];
}
