import { DirectedGraph, UndirectedGraph } from 'graphology';
import type { GraphTransactions, Variant } from 'tsgn';

interface Link {
  from: number;
  to: number;
  amount: number;
  time: number;
}

function mergeLinks(graph: GraphTransactions, variant: Variant): Link[] {
  const links = new Map<number, Link>();
  for (const [row, amount] of graph.amount.entries()) {
    let [from = 0, to = 0] = [graph.from[row], graph.to[row]];
    if (variant === 'tsgn' && from > to) [from, to] = [to, from];
    const key = variant === 'multiple' ? row : from * graph.addresses.length + to;
    links.set(key, {
      from,
      to,
      amount: amount + (links.get(key)?.amount ?? 0),
      time: graph.timestamp[row] ?? 0,
    });
  }
  return [...links.values()];
}

/** One variant of one graph, built edge by edge in graphology. */
export function buildInGraphology(transactions: GraphTransactions, variant: Variant) {
  const links = mergeLinks(transactions, variant);
  const graph = new (variant === 'tsgn' ? UndirectedGraph : DirectedGraph)<
    Link,
    { weight: number }
  >();
  const getEndpoints = ({ from, to }: Link, end: number) =>
    variant === 'tsgn' ? new Set([from, to]) : [end];
  const leaving = transactions.addresses.map((): [number, Link][] => []);
  for (const [node, link] of links.entries()) {
    graph.addNode(node, link);
    for (const address of getEndpoints(link, link.from)) leaving[address]?.push([node, link]);
  }
  for (const [node, link] of links.entries()) {
    for (const address of getEndpoints(link, link.to)) {
      for (const [next, other] of leaving[address] ?? []) {
        const isEdge =
          variant === 'tsgn'
            ? node < next
            : variant === 'directed'
              ? node !== next
              : link.time < other.time;
        const mean = (link.amount + other.amount) / 2;
        if (isEdge) graph.addEdge(node, next, { weight: mean === 0 ? 0 : Math.log10(mean) });
      }
    }
  }
  return graph;
}
