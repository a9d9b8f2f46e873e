import { cell, dot, line, type PlotOptions, ruleX, ruleY, text } from '@observablehq/plot';
import type { Axis, Chart } from '../../src/html/chart-data.ts';
import { formatCount } from '../../src/util/format.ts';
import { colors } from '../dom.ts';

type ChartOfKind<Kind> = Extract<Chart, { kind: Kind }>;

const palette = [
  colors.blue,
  colors.orange,
  colors.green,
  colors.violet,
  '#c5352b',
  '#b59a12',
  'currentColor',
];
const getDistinct = (names: string[]) => [...new Set(names)];
const createLegend = (domain: string[], range = palette) => ({ domain, range, legend: true });
const createAxis = ({ label, domain = [0, 1] }: Axis) => ({
  label,
  domain,
  grid: true,
  ticks: 5,
  labelArrow: false,
});

function createLineOptions({ x, y, series, hasDots }: ChartOfKind<'lines'>): PlotOptions {
  const getRows = (expectedIsReference: boolean) =>
    series
      .filter(({ isReference = false }) => isReference === expectedIsReference)
      .flatMap(({ name, points }) => points.map((point) => ({ ...point, name })));
  const [rows, references] = [getRows(false), getRows(true)];
  const channels = { x: 'x', y: 'y', stroke: 'name' };
  const createBoundAccessor = (sign: number) => (row: (typeof rows)[number]) =>
    Math.min(1, Math.max(0, row.y + sign * (row.spread ?? 0)));
  return {
    x: createAxis(x),
    y: createAxis(y),
    color: createLegend(
      series.map(({ name }) => name),
      series.map(({ isReference }, index) =>
        isReference ? colors.grey : (palette[index] ?? 'currentColor'),
      ),
    ),
    marks: [
      line(references, { ...channels, strokeDasharray: '4 4' }),
      ruleX(
        rows.filter(({ spread }) => spread),
        {
          x: 'x',
          y1: createBoundAccessor(-1),
          y2: createBoundAccessor(1),
          stroke: 'name',
          strokeOpacity: 0.4,
        },
      ),
      line(rows, {
        ...channels,
        strokeWidth: 2,
        marker: hasDots ? 'circle' : undefined,
        tip: true,
      }),
    ],
  };
}

function createMapOptions({ points }: ChartOfKind<'map'>): PlotOptions {
  const channels = { x: 'x', y: 'y', fill: 'group', title: 'name' };
  return {
    margin: 10,
    x: { axis: null },
    y: { axis: null },
    color: createLegend(getDistinct(points.map(({ group }) => group)).toSorted()),
    marks: [
      dot(
        points.filter(({ isFaint }) => isFaint),
        { ...channels, r: 2.5, fillOpacity: 0.3 },
      ),
      dot(
        points.filter(({ isFaint }) => !isFaint),
        { ...channels, r: 3.5, stroke: 'var(--card)', strokeWidth: 0.7 },
      ),
    ],
  };
}

function createMatrixOptions({ rows, columns, cells }: ChartOfKind<'matrix'>): PlotOptions {
  type Cell = (typeof cells)[number];
  const position = { x: 'column', y: 'row' };
  return {
    marginLeft: 90,
    x: {
      label: columns,
      domain: getDistinct(cells.map(({ column }) => column)),
      tickSize: 0,
      padding: 0.03,
    },
    y: {
      label: rows,
      domain: getDistinct(cells.map(({ row }) => row)),
      tickSize: 0,
      padding: 0.03,
    },
    color: { domain: [0, 1], range: ['#eef3f9', '#1d5c90'], type: 'linear' },
    marks: [
      cell(cells, { ...position, fill: 'share', rx: 4 }),
      text(cells, {
        ...position,
        text: ({ count, share }: Cell) => `${formatCount(count)}\n${(100 * share).toFixed(1)}%`,
        fill: ({ share }: Cell) => (share > 0.6 ? 'white' : '#1c2430'),
        fontSize: 18,
        lineHeight: 1.3,
      }),
    ],
  };
}

function createDotOptions({ label, isLogarithmic, points }: ChartOfKind<'dots'>): PlotOptions {
  const rows = getDistinct(points.map(({ row }) => row));
  const legend = createLegend(getDistinct(points.map(({ series }) => series)));
  return {
    width: 1360,
    height: 70 + 24 * rows.length,
    marginLeft: Math.min(620, 20 + 7 * Math.max(...rows.map(({ length }) => length))),
    x: {
      label,
      type: isLogarithmic ? 'log' : 'linear',
      grid: true,
      nice: true,
      labelArrow: false,
      tickFormat: '~g',
      ticks: 8,
    },
    y: { label: null, domain: rows, tickSize: 0 },
    color: { ...legend, legend: false },
    symbol: { domain: legend.domain, legend: true },
    marks: [
      ruleY(rows, { stroke: 'var(--border)' }),
      dot(points, {
        x: 'value',
        y: 'row',
        fill: 'series',
        symbol: 'series',
        r: 5,
        title: 'text',
        tip: true,
      }),
    ],
  };
}

export function createPlotOptions(chart: Chart): PlotOptions {
  const kindOptions =
    chart.kind === 'lines'
      ? createLineOptions(chart)
      : chart.kind === 'map'
        ? createMapOptions(chart)
        : chart.kind === 'matrix'
          ? createMatrixOptions(chart)
          : createDotOptions(chart);
  return {
    width: 430,
    height: 310,
    marginTop: 26,
    marginBottom: 40,
    figure: true,
    style: { fontSize: '12px' },
    ariaLabel: chart.title,
    ...kindOptions,
  };
}
