// One set of names for the whole library, because a program may pass one options object to several
// calls. The method registry adds its own. src/option-coverage.ts checks both against the public types.

import { formatValue } from '../util/format.ts';
import { checkOptions, createArgumentError } from '../util/validation.ts';

const optionGroups = [
  // Calls and callbacks
  ['signal', 'threads', 'seed', 'onProgress', 'onWarning', 'onDevice'],
  ['onRun', 'onMap', 'onCell'],
  // Reading
  ['asset', 'unit', 'columns', 'dateOrder', 'receipts', 'blocks', 'since', 'until'],
  ['skipBadRows', 'keep', 'memory', 'activity'],
  // Selecting graphs
  ['addresses', 'targets', 'labels', 'perFile', 'allAccounts', 'minTransactions'],
  ['maxTransactions', 'form', 'hops', 'hubCap', 'shard', 'ledger'],
  // Mapping and describing
  ['variant', 'weight', 'maxEdges', 'maxGapSeconds', 'gapQuantile', 'linkEqualTimes'],
  ['slices', 'sliceSeconds', 'maxLinks', 'maxSearchSteps', 'sampleNodes', 'ratio', 'height'],
  // Estimators
  ['trees', 'learningRate', 'weights', 'bins', 'depth', 'leaves', 'minLeafWeight', 'ridge'],
  ['featureShare', 'rowShare'],
  // Training and evaluating
  ['hardNegatives', 'split', 'splits', 'folds', 'repeats', 'trainShare', 'test', 'vectors'],
  ['scores', 'prevalence', 'perturbation', 'ratios', 'rates', 'ranking', 'trainPerturbed'],
  ['data', 'full', 'methods', 'sets', 'timing', 'cohorts'],
  // Scoring and monitoring
  ['model', 'detector', 'falseAlarmRate', 'threshold', 'allow', 'evidence', 'fromStart'],
  ['reasons', 'models', 'onVerdicts', 'blocklist', 'servicePayers'],
  // Tracing
  ['direction', 'minAmount', 'stop', 'start', 'transfers', 'exactAmounts', 'table'],
  // Fetching
  [
    'chainId',
    'apiKey',
    'internal',
    'tokens',
    'callsPerSecond',
    'retries',
    'retryDelayMs',
    'timeoutMs',
  ],
  // Writing and generating
  ['out', 'format', 'overwrite', 'transactions', 'accounts', 'labelsOut', 'labelled'],
  ['maxRows'],
] as const;
export const optionNames = optionGroups.flat();

const knownNames = new Set<string>(optionNames);
const maxSuggestionDistance = 2;

/** Adds the option names of a higher layer, which calls this function when it loads. */
export function registerOptionNames(names: Iterable<string>): void {
  for (const name of names) knownNames.add(name);
}

/** Returns the Levenshtein distance of `a` and `b`. */
function computeEditDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let index = 0; index < a.length; index++) {
    const nextRow = [index + 1];
    for (let column = 0; column < b.length; column++) {
      const substitution = (row[column] ?? 0) + Number(a[index] !== b[column]);
      nextRow.push(Math.min(substitution, (row[column + 1] ?? 0) + 1, (nextRow[column] ?? 0) + 1));
    }
    row = nextRow;
  }
  return row[b.length] ?? 0;
}

function findClosestName(name: string): string | undefined {
  const key = name.slice(0, 100).replaceAll(/[-_]/g, '').toLowerCase();
  const maxDistance = Math.min(maxSuggestionDistance, key.length / 2);
  return [...knownNames]
    .map((known) => ({ known, distance: computeEditDistance(key, known.toLowerCase()) }))
    .filter(({ distance }) => distance <= maxDistance)
    .toSorted((a, b) => a.distance - b.distance)[0]?.known;
}

/** Throws for an option that no call takes, because ignoring it could silently change the result. */
export function checkOptionNames(options: object): void {
  checkOptions(options);
  for (const name of Object.keys(options)) {
    if (knownNames.has(name) || Reflect.get(options, name) === undefined) continue;
    const closest = findClosestName(name);
    const displayName = /^[\w-]{1,80}$/.test(name) ? name : formatValue(name);
    throw createArgumentError(
      `There is no option ${displayName}.${closest ? ` Did you mean ${closest}?` : ''}`,
      { option: name },
    );
  }
}
