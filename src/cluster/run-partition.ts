// The step after the shuffle: runs the command on a partition's targets and the rows that they need.

import { createReadStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { loadDetector } from '../detector/load-detector.ts';
import { getDefaultReasonScope } from '../detector/verdict-policy.ts';
import type { Verdict } from '../detector/verdicts.ts';
import { createTransactionLimitReject, noLimits } from '../extract/batches.ts';
import type { LedgerPart } from '../extract/from-files.ts';
import type { Reject } from '../extract/graph-set.ts';
import { GraphStream } from '../extract/graph-stream.ts';
import { formatRejectLine, rejectColumns } from '../jobs/rejects.ts';
import type { JobOptions } from '../jobs/run-job.ts';
import { computeWindowSeconds, mergeListedKinds, mergeRowSpans } from '../read/ledger/coverage.ts';
import { resolveReadSettings } from '../read/ledger/options.ts';
import type { CallOptions } from '../runtime/task.ts';
import { TempDirectory } from '../runtime/temp-directory.ts';
import { writeTextChunk, writeTextChunks } from '../sinks/text-output.ts';
import { emitWarning, type TsgnWarning, type WarningOptions } from '../util/warnings.ts';
import { writeFeatures } from '../write/write-features.ts';
import { writeGraphs } from '../write/write-graphs.ts';
import { writeVerdicts } from '../write/write-verdicts.ts';
import { readCompleteLines } from './lines.ts';
import { checkPlanVersion, type WorkerPlan } from './plan.ts';

export interface PartitionSummary {
  /** The number of targets in the input, including rejects. */
  targets: number;
  /** The number of rejected targets. */
  rejects: number;
  /** The column names of each table. */
  headers: Record<string, string[]>;
  warnings: string[];
}

/** A target that is always accepted and never output. A call fails if it rejects every graph. */
const placeholderAddress = '~';

const factsColumn = 'tsgn facts';
const lineWithoutFactsPattern = /^(?:[^,\n]*,){3}[^,\n]*$/gm;

/** Describes a partition as a part of the ledger that the plan's splits have read. */
function describeLedgerPart({ coverages = [], reading }: WorkerPlan): LedgerPart {
  const kinds = mergeListedKinds(coverages);
  const rowSpan = mergeRowSpans(coverages.flatMap((coverage) => coverage.rowSpan ?? []));
  const isTruncated = resolveReadSettings(reading).since > -Infinity;
  return {
    factsColumn,
    findCoverage: ({ name }) => ({
      ...kinds,
      isTruncated,
      windowSeconds: computeWindowSeconds(rowSpan, name),
    }),
  };
}

/** Writes the rows of `input` to the CSV file `out`, and returns the targets that it lists. */
async function spoolLedger(plan: WorkerPlan, input: Readable, out: string) {
  const addresses = [placeholderAddress];
  const oversizedTargets: Reject[] = [];
  const limits = { ...noLimits, transactionsInGraph: plan.transactionsInGraph };
  const targetLinePattern = new RegExp(`^${RegExp.escape(plan.lineMarker)}(.*),(\\d+)\\n`, 'gm');
  const addTarget = (_: string, address: string, transactionCount: string) => {
    if (Number(transactionCount) > plan.transactionsInGraph)
      oversizedTargets.push(
        createTransactionLimitReject(address, Number(transactionCount), limits),
      );
    else addresses.push(address);
    return '';
  };
  async function* generateLedger() {
    const addFactsCells = (text: string) =>
      plan.usesActivity ? text.replaceAll(lineWithoutFactsPattern, '$&,0') : text;
    const formatRows = (text: string) => addFactsCells(text).replaceAll('\n', ',\n');
    const columns = [
      'from',
      'to',
      `amount (${plan.coin})`,
      'timestamp',
      ...(plan.usesActivity ? [factsColumn] : []),
    ];
    // An empty is_error cell means success. Without that column, the status is unknown.
    yield `${columns.join()},${plan.knowsFailures ? 'is_error' : 'unused'}\n`;
    yield formatRows(`${placeholderAddress},${placeholderAddress},0,0\n`);
    for await (const text of readCompleteLines(input))
      yield formatRows(text.replaceAll(targetLinePattern, addTarget));
  }
  await writeTextChunks(generateLedger(), { out });
  return { addresses, oversizedTargets };
}

/** Runs the plan's command, which writes one CSV file in `directory` for each returned table. */
async function runCommand(
  plan: WorkerPlan,
  graphs: GraphStream,
  oversizedTargets: Reject[],
  directory: string,
  jobOptions: JobOptions,
): Promise<{ tables: string[]; rejects: Reject[] }> {
  if (plan.command === 'features') {
    const { rejects } = await writeFeatures(graphs, {
      ...plan.options,
      ...jobOptions,
      out: join(directory, 'features.csv'),
    });
    return { tables: ['features'], rejects: oversizedTargets.concat(rejects) };
  }
  if (plan.command === 'build') {
    const { rejects } = await writeGraphs(graphs, {
      ...plan.options,
      ...jobOptions,
      out: directory,
    });
    return { tables: ['nodes', 'edges'], rejects: oversizedTargets.concat(rejects) };
  }
  const { model, falseAlarmRate, allow, threads } = plan.options;
  const { reasons = getDefaultReasonScope(plan.targetCount ?? 0) } = plan.options;
  const scoreOptions = { falseAlarmRate, allow, reasons, threads, ...jobOptions };
  const detector = await loadDetector(model, plan.options);
  async function* generateVerdicts(): AsyncGenerator<Verdict[]> {
    yield* detector.scoreBatches(graphs, scoreOptions);
    const { factory } = detector.createPipeline(detector.createPolicy(scoreOptions));
    yield oversizedTargets.map((reject) => factory.createRejectVerdict(reject));
  }
  await writeVerdicts(generateVerdicts(), { out: join(directory, 'verdicts.csv') });
  return { tables: ['verdicts'], rejects: [] };
}

/** Copies the rows of a CSV file to `output`, prefixed with `table`, and returns its header. */
async function copyTable(table: string, path: string, output: Writable): Promise<string[]> {
  let header: string | undefined;
  for await (const text of readCompleteLines(createReadStream(path))) {
    const lines = text.slice(0, -1).split('\n');
    header ??= lines.shift();
    const resultLines = lines.filter((line) => !line.startsWith(placeholderAddress));
    if (resultLines.length > 0)
      await writeTextChunk(output, `${table}\t${resultLines.join(`\n${table}\t`)}\n`);
  }
  return header?.split(',') ?? [];
}

/**
 * Runs the plan's command on one partition. `input` has, in any order, a line
 * `#address,transactions` for each target and a line `sender,receiver,ether,seconds` for each row.
 * If the plan uses the activity, a row whose facts are not 0 has them as a fifth cell.
 * Each line of `output` is a table name, a tab and a CSV row.
 */
export async function runPartition(
  plan: WorkerPlan,
  input: Readable,
  output: Writable,
  options: CallOptions & WarningOptions = {},
): Promise<PartitionSummary> {
  checkPlanVersion(plan);
  await using tempDirectory = new TempDirectory();
  const warnings: string[] = [];
  const onWarning = (message: string, warning: TsgnWarning) => {
    // Rejects are returned as a table, and their warning would name a temporary file.
    if (warning.code === 'GRAPHS_REJECTED') return;
    warnings.push(message);
    emitWarning(options, warning);
  };
  const [ledgerPath, directory] = [tempDirectory.createPath(), tempDirectory.createPath()];
  const { addresses, oversizedTargets } = await spoolLedger(plan, input, ledgerPath);
  const { memory, threads } = plan.reading;
  const graphs = new GraphStream(
    ledgerPath,
    {
      ...plan.extent,
      addresses,
      unit: 'ether',
      memory,
      threads,
      onWarning,
    },
    describeLedgerPart(plan),
  );
  await mkdir(directory);
  const { tables, rejects } = await runCommand(plan, graphs, oversizedTargets, directory, {
    ...options,
    onWarning,
  });
  const headers: PartitionSummary['headers'] = { rejects: [...rejectColumns] };
  for (const table of tables)
    headers[table] = await copyTable(table, join(directory, `${table}.csv`), output);
  for (const reject of rejects)
    await writeTextChunk(output, `rejects\t${formatRejectLine(reject)}`);
  return {
    targets: addresses.length - 1 + oversizedTargets.length,
    rejects: rejects.length,
    headers,
    warnings,
  };
}
