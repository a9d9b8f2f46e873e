// The tables of a plan: `nodes`, `edges`, and `graphs`, which has one row for each graph.

import type { GraphSet } from '../../extract/graph-set.ts';
import type { Shape } from '../../map/shape.ts';
import { getNativeTargets, getSliceRange } from '../../map/slices.ts';
import { hasAddressNodes } from '../../map/variants.ts';
import { addon, type NativePlan, type TableCells } from '../../runtime/addon/index.ts';
import { callNative } from '../../runtime/task.ts';
import { packColumns } from '../../sinks/column-writer.ts';
import type { ColumnType, EncodedTable } from '../../sinks/columns.ts';
import { getElement } from '../../util/collections.ts';

type Column = [name: string, type: ColumnType, cells: ArrayLike<string | number | null>];

function listSliceColumns(graphs: GraphSet, shape: Shape): Column[] {
  if (shape.variant !== 'teg') return [];
  const ranges = graphs.graphs.map((_, index) => getSliceRange(graphs, index, shape));
  return [
    ['slices', 'int32', ranges.map((range) => range?.sliceCount ?? null)],
    ['sliceStart', 'float64', ranges.map((range) => range?.startTime ?? null)],
    ['sliceSeconds', 'float64', ranges.map((range) => range?.sliceSeconds ?? null)],
  ];
}

export function createGraphCells(graphs: GraphSet, plan: NativePlan, shape: Shape): TableCells {
  const { nodes, edges } = addon.getPlanSizes(plan.handle);
  const targetNodes = Array.from(
    addon.findTargetNodes(plan.handle, getNativeTargets(graphs)),
    (node, index) => (node < getElement(nodes, index) ? node : null),
  );
  const columns: Column[] = [
    ['graph', 'text', graphs.names],
    ['address', 'text', graphs.graphs.map(({ target }) => target ?? null)],
    ['label', 'int32', graphs.graphs.map(({ label }) => label ?? null)],
    ['targetNode', 'int32', targetNodes],
    ['nodes', 'int64', nodes],
    ['edges', 'int64', edges],
    ...listSliceColumns(graphs, shape),
  ];
  return packColumns(
    columns.map(([name, type]) => ({ name, type })),
    columns.map(([, , cells]) => cells),
  );
}

/** Returns the node and edge tables. The dictionary indices of `graph` start at `firstCode`. */
export function openRowTables(
  graphs: GraphSet,
  plan: NativePlan,
  shape: Shape,
  firstCode: number,
): Record<'nodes' | 'edges', EncodedTable> & Disposable {
  const categories = graphs.names;
  const { nodes, edges } = callNative(() =>
    addon.createGraphTables(plan.handle, categories, firstCode),
  );
  const areEdgesLinks = hasAddressNodes(shape.variant);
  return {
    nodes: { ...nodes, categories, extraRowBytes: areEdgesLinks ? 0 : plan.textBytes },
    edges: { ...edges, categories, extraRowBytes: areEdgesLinks ? plan.textBytes : 0 },
    [Symbol.dispose]() {
      addon.release(nodes.handle);
      addon.release(edges.handle);
    },
  };
}
