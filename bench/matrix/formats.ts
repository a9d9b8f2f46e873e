// The last table of the timing matrix: every output format of every command, beside its limit.

import type { ReadGraphsOptions } from 'tsgn';

export interface FormatRow {
  /** The command and its flags, without the input and the outputs. */
  arguments: string[];
  /** The flag and the file name of each output. Without one, the output is standard output. */
  outputs: [flag: string, name: string][];
  selection: 'all accounts' | 'labels' | 'one account' | 'ledger' | 'no input';
  /** The library options that correspond to the flags, for the same work in the limit's process. */
  options: Record<string, string | number>;
}

/** Omits the hubs, whose line graphs would take most of the time of every format. */
export const allAccounts = { allAccounts: true, maxTransactions: 200 } satisfies ReadGraphsOptions;

const toFlags = (options: FormatRow['options']) =>
  Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);

function createRow(
  command: string,
  selection: FormatRow['selection'],
  options: FormatRow['options'],
  outputs: FormatRow['outputs'],
  ...formatFlags: string[]
): FormatRow {
  return { arguments: [command, ...toFlags(options), ...formatFlags], outputs, selection, options };
}

const createFileRows = (command: string, options: FormatRow['options'], extensions: string[]) =>
  extensions.map((extension) =>
    createRow(command, 'all accounts', options, [['--out', `out.${extension}`]]),
  );

const tableExtensions = ['csv', 'json', 'jsonl', 'parquet', 'arrow'];
const evaluation = { method: 'handcrafted', repeats: 10, trees: 20 };
const robustness = { method: 'density' };

export const formatRows: FormatRow[] = [
  ...['tn', 'tsgn', 'temporal', 'multiple', 'teg', 'transfers'].flatMap((variant) =>
    ['csv', 'parquet', 'arrow', 'gexf', 'tudataset'].map((format) =>
      createRow('build', 'all accounts', { variant }, [['--out', 'out']], '--format', format),
    ),
  ),
  ...createFileRows('features', {}, tableExtensions),
  ...createFileRows('features', { method: 'flow' }, tableExtensions),
  ...createFileRows('embed', { method: 'flow' }, [...tableExtensions, 'npy']),
  ...createFileRows('score', {}, tableExtensions),
  createRow('view', 'one account', {}, [['--out', 'view.html']]),
  createRow('train', 'labels', { trees: 20 }, [['--out', 'model']]),
  createRow('evaluate', 'labels', evaluation, []),
  createRow('evaluate', 'labels', evaluation, [], '--json'),
  createRow('evaluate', 'labels', evaluation, [['--report', 'report.html']]),
  createRow('evaluate', 'labels', evaluation, [
    ['--splits-out', 'splits.csv'],
    ['--scores-out', 'scores.csv'],
  ]),
  createRow('robustness', 'labels', robustness, []),
  createRow('robustness', 'labels', robustness, [], '--json'),
  createRow('robustness', 'labels', robustness, [['--report', 'report.html']]),
  createRow('inspect', 'ledger', {}, []),
  createRow('inspect', 'ledger', {}, [], '--json'),
  ...['csv', 'jsonl', 'parquet'].map((extension) =>
    createRow('generate', 'no input', {}, [['--out', `ledger.${extension}`]]),
  ),
];
