import { plot } from '@observablehq/plot';
import type { ChartPage } from '../../src/html/chart-data.ts';
import { createElement, createTableRow, readEmbeddedJson } from '../dom.ts';
import { createPlotOptions } from './plots.ts';

const { title, subtitle, table, charts }: ChartPage = JSON.parse(readEmbeddedJson());
const cards = charts.map((chart) =>
  createElement(
    'section',
    `card ${chart.kind}`,
    createElement('h2', '', chart.title),
    createElement('p', 'note', chart.note),
    plot(createPlotOptions(chart)),
  ),
);
if (table) {
  const rows = table.rows.map((cells, row) => createTableRow(row === 0 ? 'th' : 'td', cells));
  cards.unshift(
    createElement(
      'section',
      table.isWide ? 'card wide' : 'card',
      createElement('h2', '', table.title),
      createElement('table', '', ...rows),
    ),
  );
}
document.title = title;
document.body.append(
  createElement('h1', '', title),
  createElement('p', '', subtitle),
  createElement('main', '', ...cards),
);
