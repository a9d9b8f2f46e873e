// Draws the links between consecutive layers behind the nodes, from the nodes' positions on the page.

import type { FlowLink } from '../../src/html/trace-data.ts';
import { getElement, sum } from '../../src/util/collections.ts';

export const createSvgElement = <Tag extends keyof SVGElementTagNameMap>(tag: Tag) =>
  document.createElementNS('http://www.w3.org/2000/svg', tag);

type End = 'from' | 'to';
const ends = ['from', 'to'] as const;

/** Returns the offset of each link from the centre of its node at `end`, so that they lie side by side. */
function stackLinks(
  links: readonly FlowLink[],
  end: End,
  getPosition: (node: number) => number,
  scale: number,
): Map<FlowLink, number> {
  const otherEnd = end === 'from' ? 'to' : 'from';
  const offsets = new Map<FlowLink, number>();
  for (const group of Map.groupBy(links, (link) => link[end]).values()) {
    let offset = (-scale * sum(group.map(({ carried }) => carried))) / 2;
    const sorted = group.toSorted((a, b) => getPosition(a[otherEnd]) - getPosition(b[otherEnd]));
    for (const link of sorted) {
      offsets.set(link, offset + (scale * link.carried) / 2);
      offset += scale * link.carried;
    }
  }
  return offsets;
}

/**
 * Sets the shape of `paths`, one for each of `links`. If the nodes of a layer form a column, as on a
 * narrow screen, the links are arcs in the margin to their left.
 */
export function layOutRibbons(
  links: readonly FlowLink[],
  paths: readonly SVGPathElement[],
  boxes: readonly DOMRect[],
  isColumn: boolean,
): void {
  const totals = ends.flatMap((end) =>
    [...Map.groupBy(links, (link) => link[end]).values()].map((group) =>
      sum(group.map(({ carried }) => carried)),
    ),
  );
  const maxWidth = isColumn ? 10 : Math.min(90, ...boxes.map(({ width }) => 0.8 * width));
  const scale = maxWidth / Math.max(...totals);
  const getCentre = (node: number) => {
    const { x, y, width, height } = getElement(boxes, node);
    return isColumn ? y + height / 2 : x + width / 2;
  };
  const [startOffsets, endOffsets] = ends.map((end) => stackLinks(links, end, getCentre, scale));
  for (const [index, link] of links.entries()) {
    const [from, to] = [getElement(boxes, link.from), getElement(boxes, link.to)];
    const start = getCentre(link.from) + (startOffsets?.get(link) ?? 0);
    const end = getCentre(link.to) + (endOffsets?.get(link) ?? 0);
    const width = Math.max(1, scale * link.carried);
    const middle = (from.bottom + to.top) / 2;
    const apex = from.left * (1 - Math.min(1.15, 0.4 + (end - start) / 700));
    const [left, right] = [-width / 2, width / 2];
    const path = getElement(paths, index);
    path.style.strokeWidth = String(isColumn ? width : 0.6);
    path.setAttribute(
      'd',
      isColumn
        ? `M${from.left} ${start + 8}C${apex} ${start + 8} ${apex} ${end - 8} ${to.left} ${end - 8}`
        : `M${start + left} ${from.bottom}C${start + left} ${middle} ${end + left} ${middle} ${end + left} ${to.top}` +
            `H${end + right}C${end + right} ${middle} ${start + right} ${middle} ${start + right} ${from.bottom}Z`,
    );
  }
}
