import { mkdtempDisposableSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { writeReport } from './charts.ts';
import type { Context } from './context.ts';
import { runAuthorsEigenvalueSuite } from './suites/authors-eigenvalue.ts';
import { runBulkSuite } from './suites/bulk.ts';
import { runColumnarSuite } from './suites/columnar.ts';
import { runConstructionSuite } from './suites/construction.ts';
import { runDetectorSuite } from './suites/detector.ts';
import { runDevicesSuite } from './suites/devices.ts';
import { runEmbeddingScoresSuite, runWalkScoresSuite } from './suites/embedding-scores.ts';
import { runGraph2vecSuite, runSkipGramSuite, runWalksSuite } from './suites/embeddings.ts';
import { runFeaturesSuite } from './suites/features.ts';
import { runFilesSuite } from './suites/files.ts';
import { runJoinedSuite } from './suites/joined.ts';
import { runLedgerSuite, runScalingSuite } from './suites/ledger.ts';
import { runListsSuite } from './suites/lists.ts';
import { runMatrixSuite } from './suites/matrix.ts';
import { runMonitorSuite } from './suites/monitor.ts';
import { runNetworksSuite, runTegDetectorSuite } from './suites/networks.ts';
import { runPaperSuite } from './suites/paper.ts';
import { runPoisoningSuite } from './suites/poisoning.ts';
import { runScoringSuite } from './suites/scoring.ts';
import { runServiceSuite } from './suites/service.ts';
import { runSparkSuite } from './suites/spark.ts';
import { runStallsSuite } from './suites/stalls.ts';
import { runTraceSuite } from './suites/trace.ts';
import { runTreesSuite } from './suites/trees.ts';
import { peerVersions } from './timing.ts';

const suites = new Map([
  ['paper', runPaperSuite],
  ['construction', runConstructionSuite],
  ['features', runFeaturesSuite],
  ['files', runFilesSuite],
  ['columnar', runColumnarSuite],
  ['trees', runTreesSuite],
  ['networks', runNetworksSuite],
  ['devices', runDevicesSuite],
  ['skip-gram', runSkipGramSuite],
  ['graph2vec', runGraph2vecSuite],
  ['walks', runWalksSuite],
  ['walk-scores', runWalkScoresSuite],
  ['embedding-scores', runEmbeddingScoresSuite],
  ['authors-eigenvalue', runAuthorsEigenvalueSuite],
  ['tegdetector', runTegDetectorSuite],
  ['joined', runJoinedSuite],
  ['ledger', runLedgerSuite],
  ['scaling', runScalingSuite],
  ['bulk', runBulkSuite],
  ['spark', runSparkSuite],
  ['trace', runTraceSuite],
  ['scoring', runScoringSuite],
  ['matrix', runMatrixSuite],
  ['detector', runDetectorSuite],
  ['lists', runListsSuite],
  ['stalls', runStallsSuite],
  ['service', runServiceSuite],
  ['monitor', runMonitorSuite],
  ['poisoning', runPoisoningSuite],
]);

const { values } = parseArgs({
  options: {
    only: { type: 'string' },
    device: { type: 'string', default: 'cpu' },
    report: { type: 'string' },
    sets: { type: 'string', default: '1,2,3,4,5,6' },
    rows: { type: 'string', default: '' },
    slow: { type: 'boolean', default: false },
  },
});
if (values.device !== 'cpu' && values.device !== 'cuda')
  throw new Error(`--device must be cpu or cuda, received ${values.device}.`);
// The rows of `tegdetector` are among those of `networks`.
const defaultNames = [...suites.keys()].filter((name) => name !== 'tegdetector');
const selected = (values.only?.split(',') ?? defaultNames).map((name) => {
  const suite = suites.get(name);
  if (!suite) throw new Error(`--only takes any of ${[...suites.keys()].join(', ')}.`);
  return suite;
});
using tempDirectory = mkdtempDisposableSync(join(tmpdir(), 'tsgn-bench-'));
const context: Context = {
  sets: values.sets.split(',').map(Number),
  device: values.device,
  rowFilter: new RegExp(values.rows),
  isSlow: values.slow,
  dataDirectory: process.env.TSGN_DATA || undefined,
  tempDirectory: tempDirectory.path,
};
console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}.`);
console.log(
  peerVersions
    ? `Peers: ${peerVersions}.`
    : 'The Python peers are not run: docs/benchmarks.md says how to set TSGN_PYTHON.',
);
if (!context.dataDirectory)
  console.log(
    "TSGN_DATA is not set, so these are seeded synthetic sets with Table II's shapes, not the paper's data.",
  );
for (const suite of selected) await suite(context);
if (values.report !== undefined) await writeReport(values.report, context);
