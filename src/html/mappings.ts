// Builds the four TSGNs of the drawn part of a graph.

import { createGraphs } from '../extract/create-graphs.ts';
import type { GraphSet } from '../extract/graph-set.ts';
import { buildTsgn } from '../map/build-tsgn.ts';
import type { CallOptions } from '../runtime/task.ts';
import { getElement, range } from '../util/collections.ts';
import { measureGraphs } from '../write/write-graphs.ts';
import type { Excerpt, Link, MappedNode, Mapping } from './view-data.ts';

/** A link or, with `row`, one of its transactions. */
export interface LinkRecord extends Link {
  link: number;
  row?: number;
}

/** Builds the TSGN of `records` with `buildTsgn`, and maps each node to its records. */
async function mapRecords(
  variant: Mapping['variant'],
  records: readonly LinkRecord[],
  callOptions: CallOptions,
): Promise<Pick<Mapping, 'nodes' | 'edges'>> {
  const getNodeKey = (from: number, to: number, amount: number, time: number) =>
    (variant === 'multiple'
      ? [from, to, amount, time]
      : variant === 'tsgn'
        ? [Math.min(from, to), Math.max(from, to)]
        : [from, to]
    ).join();
  const recordsByKey = Map.groupBy(records, ({ from, to, amount, time }) =>
    getNodeKey(from, to, amount, time),
  );

  using graphs = await createGraphs(
    records.map(({ from, to, amount, time }) => ({ from, to, amount, timestamp: time })),
    { ...callOptions, unit: 'ether' },
  );
  const built = (await buildTsgn(graphs, { ...callOptions, variant, weight: 'mean' })).graph(0);
  const getAccountIndex = (column: Uint32Array, node: number) =>
    Number(built.addresses[getElement(column, node)]);
  const nodes = range(0, built.nodeCount).map((node): MappedNode => {
    const [amount, time] = [getElement(built.amount, node), getElement(built.timestamp, node)];
    const matches =
      recordsByKey.get(
        getNodeKey(
          getAccountIndex(built.from, node),
          getAccountIndex(built.to, node),
          amount,
          time,
        ),
      ) ?? [];
    const nodeRecords = variant === 'multiple' ? matches.splice(0, 1) : matches;
    return {
      links: nodeRecords.map(({ link }) => link),
      row: nodeRecords[0]?.row,
      amount,
      time,
    };
  });
  const edges = range(0, built.edgeCount).map((edge): Mapping['edges'][number] => [
    getElement(built.source, edge),
    getElement(built.target, edge),
    Number(built.weight?.[edge]?.toPrecision(3)),
  ]);
  return { nodes, edges };
}

/** `graphs` has the full graph. `transactions` are the nodes of the variant `multiple`. */
export async function createMappings(
  graphs: GraphSet,
  { links, accounts, collapsedAccountCount }: Excerpt,
  transactions: readonly LinkRecord[],
  callOptions: CallOptions,
): Promise<Mapping[]> {
  const collapsedIndex = collapsedAccountCount > 0 ? accounts.length - 1 : -1;
  const drawnLinks = links
    .map((item, link) => ({ ...item, link }))
    .filter(({ from, to }) => from !== collapsedIndex && to !== collapsedIndex);
  const mappings: Mapping[] = [];
  for (const variant of ['tsgn', 'directed', 'temporal', 'multiple'] as const) {
    const { nodes, edges } = await measureGraphs(graphs, {
      ...callOptions,
      variant,
      maxEdges: Infinity,
    });
    const records = variant === 'multiple' ? transactions : drawnLinks;
    mappings.push({
      variant,
      nodeCount: nodes,
      edgeCount: edges,
      ...(await mapRecords(variant, records, callOptions)),
    });
  }
  return mappings;
}
