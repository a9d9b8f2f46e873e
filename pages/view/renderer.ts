// Renders one graph with sigma, and highlights the selection.

import { Sigma } from 'sigma';
import { extremityArrow, pathLine, pathLoop } from 'sigma/rendering';
import { createElement } from '../dom.ts';
import type { DisplayGraph, EdgeAttributes, NodeAttributes } from './display-graphs.ts';
import type { DrawnItem, SelectionState } from './selection.ts';

/** Overlapping edges accumulate opacity, so each of many edges is more transparent. */
const getEdgeOpacity = (edgeCount: number, maxOpacity: number) =>
  Math.min(maxOpacity, 5 / edgeCount ** 0.62);

function applySelection(graph: DisplayGraph, selection: SelectionState, isNetwork: boolean): void {
  type Emphasis = 'highlighted' | 'normal' | 'dimmed';
  const getEmphasis = (isInSlice: boolean, isHighlighted: boolean): Emphasis => {
    if (!isInSlice) return 'dimmed';
    return isHighlighted ? 'highlighted' : selection.hasHighlight ? 'dimmed' : 'normal';
  };
  const getState = (item: DrawnItem) => ({
    isInSlice: selection.isInSlice(item),
    isHighlighted: selection.isHighlighted(item),
  });
  const nodeStates = new Map(
    graph.mapNodes((node, { transactions }) => [node, getState(transactions)]),
  );
  graph.updateEachNodeAttributes((node, attributes) => {
    const { isInSlice = false, isHighlighted = false } = nodeStates.get(node) ?? {};
    return { ...attributes, opacity: getEmphasis(isInSlice, isHighlighted) === 'dimmed' ? 0.2 : 1 };
  });
  const emphases = new Map(
    graph.mapEdges((edge, { transactions }, source, target) => {
      const states = transactions
        ? [getState(transactions)]
        : [nodeStates.get(source), nodeStates.get(target)];
      const isInSlice = states.every((state) => state?.isInSlice);
      return [
        edge,
        getEmphasis(
          isInSlice,
          states.some((state) => state?.isHighlighted),
        ),
      ];
    }),
  );
  const highlightedCount = [...emphases.values()].filter((item) => item === 'highlighted').length;
  const normal = isNetwork ? 0.75 : getEdgeOpacity(graph.size, 0.6);
  const highlighted = isNetwork ? 1 : getEdgeOpacity(highlightedCount, 1);
  const opacities = { highlighted, normal, dimmed: normal / 7 };
  graph.updateEachEdgeAttributes((edge, attributes) => {
    const emphasis = emphases.get(edge) ?? 'normal';
    return {
      ...attributes,
      opacity: opacities[emphasis],
      isHighlighted: emphasis === 'highlighted',
    };
  });
}

export function mountRenderer(
  container: HTMLElement,
  graph: DisplayGraph,
  selection: SelectionState,
  isNetwork: boolean,
): void {
  applySelection(graph, selection, isNetwork);
  const hasLoops = graph.selfLoopCount > 0;
  const sigma = new Sigma<NodeAttributes, EdgeAttributes>(graph, container, {
    primitives: {
      edges: {
        paths: hasLoops ? [pathLine(), pathLoop()] : [pathLine()],
        extremities: [
          extremityArrow(
            isNetwork ? { lengthRatio: 4, widthRatio: 3 } : { lengthRatio: 4, widthRatio: 2.5 },
          ),
        ],
      },
    },
    styles: {
      nodes: {
        x: { attribute: 'x' },
        y: { attribute: 'y' },
        size: { attribute: 'size' },
        color: { attribute: 'color' },
        opacity: { attribute: 'opacity' },
        cursor: 'pointer',
      },
      edges: {
        size: ({ size, isHighlighted }) => (isHighlighted && isNetwork ? Math.max(size, 4) : size),
        color: { attribute: 'color' },
        opacity: { attribute: 'opacity' },
        head: graph.type === 'directed' ? 'arrow' : 'none',
        selfLoopPath: hasLoops ? 'loop' : undefined,
      },
    },
    settings: {
      itemSizesReference: 'screen',
      stagePadding: isNetwork ? 24 : 12,
      minEdgeThickness: 0.4,
      nodePickingPadding: 3,
      renderLabels: false,
      enableCameraRotation: false,
      minCameraRatio: 0.1,
      maxCameraRatio: 1,
      cameraPanBoundaries: { tolerance: 100 },
      // The wheel and one finger scroll the page. Ctrl with the wheel, or two fingers, zoom.
      gestureTarget: 'shared',
      allowInvalidContainer: true,
    },
  });
  sigma.on('clickNode', ({ node }) =>
    selection.update({ node: graph.getNodeAttribute(node, 'transactions') }),
  );
  sigma.on('clickStage', () => selection.update({ node: undefined }));
  sigma.on('enterNode', ({ node }) =>
    container.setAttribute('title', graph.getNodeAttribute(node, 'tooltip')),
  );
  sigma.on('leaveNode', () => container.removeAttribute('title'));
  selection.onHighlightChange(() => applySelection(graph, selection, isNetwork));

  // Captions and marks are HTML elements, which stay sharp and need no font atlas per renderer.
  for (const { attributes } of graph.nodeEntries()) {
    const { caption, mark, size } = attributes;
    const label = caption === undefined ? undefined : createElement('span', 'label', caption);
    const ring = mark && createElement('span', `ring ${mark}`);
    const overlays = [label, ring].filter((element) => element !== undefined);
    if (overlays.length === 0) continue;
    for (const element of overlays) element.style.setProperty('--node-size', `${size}px`);
    container.append(...overlays);
    const updatePosition = () => {
      const { x, y } = sigma.graphToViewport(attributes);
      for (const element of overlays) element.style.translate = `${x}px ${y}px`;
      if (!label) return;
      // A caption points away from the centre, unless the viewport would clip it.
      const [fitsLeft, fitsRight] = [x, container.clientWidth - x].map(
        (room) => room >= label.offsetWidth,
      );
      const isLeft = attributes.x < 0 ? fitsLeft : !fitsRight;
      label.classList.toggle('left', isLeft);
      label.classList.toggle('flipped', isLeft !== attributes.x < 0);
    };
    sigma.on('afterRender', updatePosition);
    updatePosition();
  }
}
