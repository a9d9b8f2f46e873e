import { type Variant, variants } from '../../map/variants.ts';
import { computeMean, getElement, range } from '../../util/collections.ts';
import { formatComparison, formatMarkdownTable } from '../markdown.ts';
import { type PaperMethod, published } from './published.ts';
import { authorsChoices, type CellResult } from './settings.ts';

const getMeasuredF1 = ({ f1 }: CellResult) => 100 * f1.mean;
const getPublishedF1 = ({ method, variant, set }: CellResult) =>
  getElement(published[method][variant], set - 1);
const formatVariant = (variant: Variant) => (variant === 'tn' ? 'tn' : `+ ${variant}`);
const computePercentIncrease = (score: number, base: number) => (100 * (score - base)) / base;

/** Returns the measured and the published F1 of `variant` on each set, each followed by its mean. */
function computeVariantRow(results: readonly CellResult[], variant: Variant) {
  const variantResults = results.filter((result) => result.variant === variant);
  const appendMean = (values: number[]) => [...values, computeMean(values)];
  return {
    measured: appendMean(variantResults.map(getMeasuredF1)),
    paper: appendMean(variantResults.map(getPublishedF1)),
  };
}

function formatMethodRows(method: PaperMethod, results: readonly CellResult[]): string[][] {
  const formatRow = (name: string, { measured, paper }: ReturnType<typeof computeVariantRow>) => [
    method,
    name,
    ...measured.map((value, column) => formatComparison(value, paper[column])),
  ];
  const getBestF1 = (candidates: Variant[], source: 'measured' | 'paper', column: number) =>
    Math.max(
      ...candidates.map((variant) =>
        getElement(computeVariantRow(results, variant)[source], column),
      ),
    );
  const computeIncrease = (candidates: Variant[], baselines: Variant[]) => {
    const columns = range(0, computeVariantRow(results, 'tn').measured.length);
    const compare = (source: 'measured' | 'paper') =>
      columns.map((column) =>
        computePercentIncrease(
          getBestF1(candidates, source, column),
          getBestF1(baselines, source, column),
        ),
      );
    return { measured: compare('measured'), paper: compare('paper') };
  };
  const merged: Variant[] = ['tsgn', 'directed', 'temporal'];
  return [
    ...variants.map((variant) =>
      formatRow(formatVariant(variant), computeVariantRow(results, variant)),
    ),
    formatRow('%Increase: best of three over tn', computeIncrease(merged, ['tn'])),
    formatRow('%Increase: multiple over tn', computeIncrease(['multiple'], ['tn'])),
    formatRow('%Increase: multiple over best', computeIncrease(['multiple'], merged)),
  ];
}

function formatEpochTable(results: readonly CellResult[], sets: readonly string[]): string[] {
  const rows = [...Map.groupBy(results, ({ method }) => method)].flatMap(
    ([method, methodResults]) => {
      const formatEpochRange = (setResults: CellResult[]) => {
        const epochs = setResults.map(({ settings }) => settings.epochs ?? 0);
        return [...new Set([Math.min(...epochs), Math.max(...epochs)])].join(' to ');
      };
      if (methodResults.some(({ settings }) => settings.epochs === undefined)) return [];
      return [
        ...Map.groupBy(methodResults, ({ variant }) =>
          variant === 'multiple' ? variant : 'the others',
        ),
      ].map(([name, group]) => [
        method,
        name,
        ...[...Map.groupBy(group, ({ set }) => set).values()].map(formatEpochRange),
      ]);
    },
  );
  return rows.length === 0
    ? []
    : ['## Epochs', formatMarkdownTable(['Method', 'Variants', ...sets], rows)];
}

/** The statistic that the authors' code reports: the best of 30 mean accuracies over ten splits each. */
export function computeBestMeanAccuracy({ runs }: Pick<CellResult, 'runs'>): number {
  const groups = Map.groupBy(runs.entries(), ([repeat]) => Math.floor(repeat / 10)).values();
  return (
    100 * Math.max(...groups.map((group) => computeMean(group.map(([, run]) => run.accuracy))))
  );
}

function formatChoiceTable(allResults: readonly CellResult[]): string[] {
  const results = allResults.filter(({ method }) => method === 'handcrafted');
  if (results.length === 0) return [];
  const averageOverSets = (
    variant: Variant,
    choice: string | undefined,
    getValue: (result: CellResult) => number,
  ) =>
    computeMean(
      results
        .filter((result) => result.variant === variant && result.choice === choice)
        .map(getValue),
    );
  const getBaselineF1 = (variant: Variant) => averageOverSets(variant, undefined, getMeasuredF1);
  const formatDifferenceRow = (
    name: string,
    choice: string | undefined,
    getValue: (result: CellResult) => number,
  ) => [
    name,
    ...variants.map((variant) => {
      const difference = averageOverSets(variant, choice, getValue) - getBaselineF1(variant);
      return Number.isNaN(difference)
        ? ''
        : `${difference < -0.05 ? '-' : '+'}${Math.abs(difference).toFixed(1)}`;
    }),
  ];
  const rows = [
    ['F1, as defined here', ...variants.map((variant) => getBaselineF1(variant).toFixed(1))],
    ...authorsChoices.map(({ name }) => formatDifferenceRow(`With ${name}`, name, getMeasuredF1)),
    formatDifferenceRow(
      'Accuracy in place of F1',
      undefined,
      ({ accuracy }) => 100 * accuracy.mean,
    ),
    formatDifferenceRow('The best of 30 accuracies', undefined, computeBestMeanAccuracy),
    formatDifferenceRow('The paper', undefined, getPublishedF1),
  ];
  return [
    "## The authors' choices",
    'Means over the sets. Each later row is its difference from the first.',
    formatMarkdownTable(['handcrafted', ...variants.map(formatVariant)], rows),
  ];
}

export function formatTables(allResults: readonly CellResult[]): string {
  const results = allResults.filter(({ choice }) => choice === undefined);
  const sets = [...new Set(results.map(({ set }) => `EtherG${set}`))];
  const rows = [...Map.groupBy(results, ({ method }) => method)].flatMap(
    ([method, methodResults]) => formatMethodRows(method, methodResults),
  );
  return [
    '## Tables IV and VI',
    "F1 of the phishing class in percent, with the paper's in brackets. The best of three is that of tsgn, directed and temporal.",
    formatMarkdownTable(['Method', 'Graphs', ...sets, 'Mean'], rows),
    ...formatEpochTable(results, sets),
    ...formatChoiceTable(allResults),
  ].join('\n\n');
}
