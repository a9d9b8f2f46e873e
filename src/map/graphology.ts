import { createRequire } from 'node:module';
import type * as Graphology from 'graphology';
import type { AbstractGraph } from 'graphology-types';
import type { Transaction } from '../read/ledger/memory/transactions.ts';
import { getElement } from '../util/collections.ts';
import { TsgnError } from '../util/errors.ts';
import { formatCount, formatValue } from '../util/format.ts';
import { createOptionError } from '../util/validation.ts';
import type { BuiltGraph } from './built-graphs.ts';
import { hasAddressNodes, isMultigraph } from './variants.ts';

/** A transfer also has `hash` and the columns of `keep`. A null cell has no attribute. */
type LinkAttributes = {
  amount?: number;
  timestamp?: number;
  hash?: string;
  [keptColumn: string]: string | number | undefined;
};

/** A node that is an address has only `address`. A node of a TSGN has the other fields. */
export type NodeAttributes = LinkAttributes & { address?: string; from?: string; to?: string };

/** Only an edge of `teg` has `slice`, and only an edge of `transfers` has a transfer's fields. */
export type EdgeAttributes = LinkAttributes & { weight?: number; slice?: number; asset?: string };

/** Returns a function that gives the attributes of a TSGN's node, or of an edge of `transfers`. */
function createLinkReader({ amount, timestamp, hash, kept }: BuiltGraph) {
  const textColumns = Object.entries({ ...(hash && { hash }), ...kept });
  return (link: number): LinkAttributes => {
    const numbers = { amount: amount[link], timestamp: timestamp[link] };
    if (textColumns.length === 0) return numbers;
    const texts = textColumns.flatMap(([name, { [link]: text }]) =>
      text ? [[name, text] as const] : [],
    );
    return { ...numbers, ...Object.fromEntries(texts) };
  };
}

// graphology uses about 400 bytes of heap per edge, and Node's default heap is 2 to 4 GB.
const maxEdgeCount = 4_000_000;

/** Converts to a graphology graph whose keys are the node indices, with a `weight` on each edge. */
export function toGraphology(built: BuiltGraph): AbstractGraph<NodeAttributes, EdgeAttributes> {
  if (!(built?.source instanceof Uint32Array))
    throw createOptionError(
      'built',
      "one graph of buildTsgn's result, as in built.graph(0)",
      built,
    );
  if (built.edgeCount > maxEdgeCount) {
    throw new TsgnError(
      'LIMIT_EXCEEDED',
      `Graph ${built.name} has ${formatCount(built.edgeCount)} edges, and the limit for graphology is ` +
        `${formatCount(maxEdgeCount)}. Use the typed arrays, or computeFeatures.`,
      { expected: `at most ${maxEdgeCount} edges`, received: built.edgeCount },
    );
  }
  const { Graph }: { Graph: typeof Graphology.MultiGraph } = createRequire(import.meta.url)(
    'graphology',
  );
  const type = built.directed ? 'directed' : 'undirected';
  const graph = new Graph<NodeAttributes, EdgeAttributes>({
    type,
    multi: isMultigraph(built.variant),
    allowSelfLoops: isMultigraph(built.variant),
  });
  graph.replaceAttributes({ name: built.name, variant: built.variant });
  const getLinkAttributes = createLinkReader(built);
  for (let node = 0; node < built.nodeCount; node++) {
    graph.addNode(
      node,
      hasAddressNodes(built.variant)
        ? { address: built.addresses[node] }
        : {
            from: built.addresses[getElement(built.from, node)],
            to: built.addresses[getElement(built.to, node)],
            ...getLinkAttributes(node),
          },
    );
  }
  for (let edge = 0; edge < built.edgeCount; edge++) {
    graph.addEdge(built.source[edge], built.target[edge], {
      ...(built.weight && { weight: built.weight[edge] }),
      ...(built.slice && { slice: built.slice[edge] }),
      ...(built.variant === 'transfers' && {
        ...(built.asset !== null && { asset: built.asset }),
        ...getLinkAttributes(edge),
      }),
    });
  }
  return graph;
}

/**
 * Converts the edges of a transaction network to transactions for `createGraphs`. A node's address
 * is its `address` attribute, or else its key. An edge needs an `amount` or a `weight` in ether,
 * and a `timestamp` if it is directed.
 */
export function fromGraphology(
  graph: AbstractGraph<Record<string, unknown>, Record<string, unknown>>,
): Transaction[] {
  if (typeof graph?.mapEdges !== 'function')
    throw createOptionError('graph', 'a graphology graph', graph);
  const getAddress = (key: string, { address }: Record<string, unknown>) =>
    typeof address === 'string' ? address : key;
  return graph.mapEdges(
    (edge, attributes, source, target, sourceAttributes, targetAttributes, isUndirected) => {
      // An undirected network applies only to the variants that ignore time.
      const { weight, amount = weight, timestamp = isUndirected ? 0 : undefined } = attributes;
      if (typeof amount !== 'number' || typeof timestamp !== 'number') {
        const expected = 'numeric amount and timestamp attributes';
        throw new TsgnError(
          'INVALID_INPUT',
          `Edge ${formatValue(edge)} from ${formatValue(source)} must have ${expected}, received ${formatValue(attributes)}.`,
          { expected, received: attributes },
        );
      }
      return {
        from: getAddress(source, sourceAttributes),
        to: getAddress(target, targetAttributes),
        amount,
        timestamp,
      };
    },
  );
}
