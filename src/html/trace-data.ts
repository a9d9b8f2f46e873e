// The data of a trace's page. The page's code imports only these types.

import type { CarryingTransfer, TracedAddress, TraceSummary } from '../util/trace-types.ts';

/** One address of the drawing, or all the addresses of a layer that are not drawn separately. */
export interface FlowNode {
  /** Index into `TracePageData.layers`. */
  layer: number;
  /** Absent for a group. */
  address?: string;
  addressCount: number;
  received: number;
  remaining: number;
  listedCount: number;
  openEndedCount: number;
}

/** All the carrying transfers from one node to another, in the direction of the trace. */
export interface FlowLink {
  from: number;
  to: number;
  carried: number;
  transferCount: number;
}

/** The addresses with one hop count or, in the last layer of a long trace, with several. */
export interface FlowLayer {
  minHops: number;
  maxHops: number;
}

export interface TraceExcerpt {
  layers: FlowLayer[];
  nodes: FlowNode[];
  links: FlowLink[];
  /** The row count of the whole address table, of which `addresses` may be a part. */
  addressCount: number;
  /** `node` indexes `nodes`. */
  addresses: (TracedAddress & { node: number })[];
  /** `link` indexes `links`. `exactAmount` has every digit of the input's amount, if that was kept. */
  transfers: (CarryingTransfer & { link: number; exactAmount?: string })[];
}

export interface TracePageData extends TraceExcerpt {
  summary: TraceSummary;
  /** Sentences on the limits of the trace and on its inputs. */
  notes: string[];
}
