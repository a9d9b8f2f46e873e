// The figures of docs/model-card.md. Every score comes from a model that never saw the account.

import { join } from 'node:path';
import {
  createGraphs,
  createMonitor,
  type Detector,
  evaluate,
  type GraphSet,
  loadDetector,
  readGraphs,
} from 'tsgn';
import { type NamedCohort, readCohorts, trainOnCohorts } from '../../scripts/cohorts.ts';
import { computeMetrics } from '../../src/estimators/metrics.ts';
import { getElement, range } from '../../src/util/collections.ts';
import { createRandom, toShuffled } from '../../src/util/random.ts';
import type { Context } from '../context.ts';
import {
  addOwnCalls,
  addRoundTrips,
  addStrangerPayments,
  createStarGraphs,
  extractHistories,
  type History,
  mergeHistories,
} from '../detector/histories.ts';
import { generateDepositAddress, generateMerchant } from '../detector/look-alikes.ts';
import { generateBlocks, replayBlocks } from '../detector/replay.ts';
import { formatCount, printHeader, printRow } from '../table.ts';

interface Outcome {
  cohort: string;
  label: number;
  score: number | null;
  isFlagged: boolean;
  isPublicContract?: boolean;
}

const foldCount = 5;
const smallAmounts: [number, number] = [0.0011, 0.0049];

/** Changes to the ether transfers of an account. */
const changes: Record<string, (history: History, seed: number) => History> = {
  'The first 10 transactions': (history) => history.slice(0, 10),
  'The later half of the transactions': (history) => history.slice(history.length / 2),
  'Three transactions, then 8 strangers pay under 0.005 ETH': (history, seed) =>
    addStrangerPayments(history.slice(0, 3), seed, smallAmounts),
  'Three transactions, then 8 strangers pay 0.005 to 0.02 ETH': (history, seed) =>
    addStrangerPayments(history.slice(0, 3), seed, [0.005, 0.02]),
  'With 20 to 30 round trips of under 0.005 ETH': (history, seed) =>
    addRoundTrips(history, seed, smallAmounts),
  'With 20 to 30 round trips of 0.005 to 1 ETH': (history, seed) =>
    addRoundTrips(history, seed, [0.005, 1]),
  'With 20 further calls by the account': addOwnCalls,
};

const formatPercent = (fraction: number) =>
  Number.isNaN(fraction) ? '' : (100 * fraction).toFixed(1);
const formatFlagged = (outcomes: { isFlagged: boolean }[]) =>
  formatPercent(outcomes.filter(({ isFlagged }) => isFlagged).length / outcomes.length);
const filterByLabel = (outcomes: Outcome[], label: number) =>
  outcomes.filter((outcome) => outcome.label === label);

/** Scores `graphs`, which are the accounts of `cohort` in the same order. */
async function scoreCohort(
  detector: Detector,
  cohort: NamedCohort,
  graphs = cohort.graphs,
): Promise<Outcome[]> {
  return (await detector.score(graphs)).map(({ score, status }, index) => ({
    cohort: cohort.name,
    label: getElement(cohort.graphs.graphs, index).label ?? 0,
    score,
    isFlagged: status === 'flagged',
  }));
}

async function scoreHistories(detector: Detector, cohort: NamedCohort, histories: History[]) {
  using graphs = await createStarGraphs(histories);
  return await scoreCohort(detector, cohort, graphs);
}

/** Returns, for each history, whether a monitor ever alerts on it. */
async function findAlerts(detector: Detector, histories: History[]): Promise<boolean[]> {
  const addresses = range(0, histories.length).map(String);
  using ledger = await createGraphs(mergeHistories(histories));
  await using monitor = await createMonitor({ detector, addresses, fromStart: true });
  const { alertedAddresses } = await replayBlocks(monitor, generateBlocks(ledger.transactions(0)));
  return addresses.map((address) => alertedAddresses.has(address));
}

/** Whether the account sends no transaction, and gets zero-value ones from several addresses. */
function isPublicContract(history: History): boolean {
  const callers = history.filter(({ amount }) => amount === 0).map((call) => call.counterparty);
  return history.every(({ direction }) => direction === 'in') && new Set(callers).size > 1;
}

/** Returns the outcomes of the accounts of `cohort` under each condition. */
async function testCohort(detector: Detector, cohort: NamedCohort) {
  const histories = extractHistories(cohort.graphs);
  const etherOnly = await scoreHistories(detector, cohort, histories);
  const alerts = await findAlerts(detector, histories);
  const allInputs = (await scoreCohort(detector, cohort)).map((outcome, index) => ({
    ...outcome,
    isPublicContract: isPublicContract(getElement(histories, index)),
  }));
  const outcomes = new Map<string, Outcome[]>([
    ['All inputs', allInputs],
    ['Ether transfers only', etherOnly],
    [
      'In a monitor, at any time',
      etherOnly.map((outcome, index) => ({ ...outcome, isFlagged: getElement(alerts, index) })),
    ],
  ]);
  for (const [name, change] of Object.entries(changes))
    outcomes.set(name, await scoreHistories(detector, cohort, histories.map(change)));
  return outcomes;
}

/** The folds preserve each cohort's class proportions. */
function selectFold(cohort: NamedCohort, foldIndex: number, part: 'train' | 'test'): NamedCohort {
  const getLabel = (index: number) => getElement(cohort.graphs.graphs, index).label ?? 0;
  const indices = toShuffled(range(0, cohort.graphs.size), createRandom(2027))
    .toSorted((a, b) => getLabel(a) - getLabel(b))
    .filter((_, rank) => (rank % foldCount === foldIndex) === (part === 'test'));
  return { ...cohort, graphs: cohort.graphs.select(indices) };
}

async function crossValidate(cohorts: NamedCohort[]): Promise<Map<string, Outcome[]>> {
  const outcomes = new Map<string, Outcome[]>();
  for (const foldIndex of range(0, foldCount)) {
    using detector = await trainOnCohorts(
      cohorts.map((cohort) => selectFold(cohort, foldIndex, 'train')),
    );
    for (const cohort of cohorts) {
      for (const [name, tested] of await testCohort(
        detector,
        selectFold(cohort, foldIndex, 'test'),
      ))
        outcomes.getOrInsert(name, []).push(...tested);
    }
  }
  return outcomes;
}

function printCohorts(title: string, outcomes: Outcome[]): void {
  const columns = ['Ordinary flagged', 'Phishing flagged', 'Phishing unscored'];
  printHeader(title, 'Cohort', ...columns, 'ROC AUC', 'Recall at 1% false alarms');
  for (const [name, group] of Map.groupBy(outcomes, ({ cohort }) => cohort)) {
    const [ordinary, phishing] = [filterByLabel(group, 0), filterByLabel(group, 1)];
    const metrics =
      ordinary.length > 0 && phishing.length > 0
        ? computeMetrics(
            group.map(({ score }) => score ?? 0),
            group.map(({ label }) => label),
            { falseAlarmRate: 0.01, prevalence: 0.01 },
          )
        : undefined;
    printRow(
      name,
      formatFlagged(ordinary),
      formatFlagged(phishing),
      formatPercent(phishing.filter(({ score }) => score === null).length / phishing.length),
      formatPercent(metrics?.rocAuc ?? NaN),
      formatPercent(metrics?.recallAtFalseAlarmRate ?? NaN),
    );
  }
}

function printContracts(outcomes: Outcome[]): void {
  printHeader(
    'Scored contracts that only receive calls, from several addresses',
    'Label',
    'Count',
    'Flagged',
  );
  const contracts = outcomes.filter(
    (outcome) => outcome.isPublicContract && outcome.score !== null,
  );
  for (const [label, name] of ['Ordinary', 'Phishing'].entries()) {
    const group = filterByLabel(contracts, label);
    printRow(name, group.length, group.filter(({ isFlagged }) => isFlagged).length);
  }
}

function printConditions(outcomes: Map<string, Outcome[]>): void {
  const groups = [
    ['Ordinary, legacy', 0, ['legacy']],
    ['Ordinary, recent', 0, ['matched', 'ordinary-2025']],
    ['Phishing, legacy', 1, ['legacy']],
    ['Phishing, recent', 1, ['matched', 'phishing-2022']],
  ] as const;
  const baseline = outcomes.get('Ether transfers only') ?? [];
  const wasFlagged = (_: Outcome, index: number) =>
    baseline[index]?.label === 1 && baseline[index].isFlagged;
  printHeader(
    'Percent flagged under each condition',
    'Condition',
    ...groups.map(([name]) => name),
    'Phishing flagged from ether transfers only',
  );
  for (const [name, all] of outcomes) {
    const cells = groups.map(([, label, names]) =>
      formatFlagged(
        filterByLabel(all, label).filter(({ cohort }) => names.some((n) => n === cohort)),
      ),
    );
    printRow(name, ...cells, formatFlagged(all.filter(wasFlagged)));
  }
}

async function printHeldOutSources(cohorts: NamedCohort[]): Promise<void> {
  const outcomes: Outcome[] = [];
  for (const cohort of cohorts) {
    using detector = await trainOnCohorts(cohorts.filter((other) => other !== cohort));
    outcomes.push(...(await scoreCohort(detector, cohort)));
  }
  printCohorts('Each cohort, with its source left out of training', outcomes);
}

/** The bundled model on accounts of other sources, none of which it was trained on. */
async function printOtherAccounts(dataDirectory: string, cohorts: NamedCohort[]): Promise<void> {
  using detector = await loadDetector();
  const printFlagCount = async (name: string, graphs: GraphSet) => {
    const verdicts = await detector.score(graphs);
    const counts = [
      verdicts,
      verdicts.filter(({ score }) => score !== null),
      verdicts.filter(({ status }) => status === 'flagged'),
    ].map(({ length }) => formatCount(length));
    printRow(name, ...counts);
  };
  printHeader('The bundled model on other accounts', 'Accounts', 'Count', 'Scored', 'Flagged');

  const blocks = await readGraphs(join(dataDirectory, 'cohorts', 'blocks-2026'), {
    allAccounts: true,
  });
  await printFlagCount('100 blocks of 2026', blocks);
  const counts = blocks.transactionCounts;
  const busiest = range(0, blocks.size).toSorted(
    (a, b) => getElement(counts, b) - getElement(counts, a),
  );
  await printFlagCount('Their 100 busiest addresses', blocks.select(busiest.slice(0, 100)));

  const xblock = await readGraphs(join(dataDirectory, 'xblock-first-order'), {
    perFile: true,
    labels: join(dataDirectory, 'xblock-labels.csv'),
  });
  const trained = new Set(cohorts.flatMap(({ graphs }) => graphs.names));
  const unseen = xblock.graphs.flatMap(({ label, target = '' }, index) =>
    label === 0 && !trained.has(target) ? [index] : [],
  );
  await printFlagCount("XBlock's ordinary accounts", xblock.select(unseen));

  for (const [name, generate] of [
    ['Generated merchants, 3 to 30 days old', (seed) => generateMerchant(seed, [3, 30])],
    ['Generated merchants, 6 to 24 months old', (seed) => generateMerchant(seed, [180, 730])],
    ['Generated deposit addresses', generateDepositAddress],
  ] satisfies [string, (seed: number) => History][])
    await printFlagCount(name, await createStarGraphs(range(0, 1000).map(generate)));
}

async function printEtherG(dataDirectory: string, sets: number[]): Promise<void> {
  printHeader('--method flow on the sets of the TSGN paper, 30 splits', 'Set', 'F1');
  for (const set of sets) {
    using graphs = await readGraphs(join(dataDirectory, 'etherg', `Ethereum${set}_TN`), {
      perFile: true,
      labels: join(dataDirectory, 'etherg', `label${set}.Label`),
    });
    printRow(`EtherG${set}`, formatPercent((await evaluate(graphs, { repeats: 30 })).f1.mean));
  }
}

export async function runDetectorSuite({ dataDirectory, isSlow, sets }: Context): Promise<void> {
  if (!dataDirectory) {
    console.log('\nThe figures of the model card need TSGN_DATA.');
    return;
  }
  const cohorts = await readCohorts(dataDirectory);
  await printOtherAccounts(dataDirectory, cohorts);
  const outcomes = await crossValidate(cohorts);
  printCohorts('Five folds by address, in percent', outcomes.get('All inputs') ?? []);
  printContracts(outcomes.get('All inputs') ?? []);
  printConditions(outcomes);
  await printHeldOutSources(cohorts);
  if (isSlow) await printEtherG(dataDirectory, sets);
}
