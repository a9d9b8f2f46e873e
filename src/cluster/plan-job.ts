import { Readable, Writable } from 'node:stream';
import { loadDetector } from '../detector/load-detector.ts';
import {
  bytesPerTransactionInGraph,
  type ReadGraphsOptions,
  readSelection,
} from '../extract/from-files.ts';
import type { Selection } from '../extract/selection.ts';
import { isLogarithm } from '../map/variants.ts';
import { toField } from '../read/formats/shape.ts';
import { defaultMemoryBytes, parseMemory, resolveReadSettings } from '../read/ledger/options.ts';
import {
  type Columns,
  createMissingColumnsError,
  findFieldByName,
  findMissingRoles,
  hasTokenColumns,
  listColumnNames,
  resolveColumns,
} from '../read/ledger/schema/columns.ts';
import { ReadSession } from '../read/ledger/session.ts';
import { realConstants } from '../util/constants.ts';
import { formatValue } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { createArgumentError } from '../util/validation.ts';
import type { Schema } from './plan.ts';
import {
  type ClusterCommand,
  type ClusterPlan,
  createAddressError,
  createTokenTableError,
  getPackageVersion,
  lineMarker,
  plainAddressPattern,
  type WorkerPlan,
} from './plan.ts';
import { runPartition } from './run-partition.ts';

const unsupportedOptions = ['perFile', 'shard', 'asset', 'receipts', 'blocks', 'keep'] as const;

function resolveLedgerColumns(names: readonly string[], options: ReadGraphsOptions): Columns {
  const fields = names.map((name) => toField(name, 'VARCHAR', name));
  const columnOverrides = resolveReadSettings(options).columns;
  for (const [, name] of listColumnNames(columnOverrides))
    if (!findFieldByName(fields, name))
      throw createArgumentError(
        msg`${citeOption('columns')} names the column ${formatValue(name)}, which the ledger does not have.`,
        { option: 'columns', expected: 'a column of the ledger', received: name },
      );
  const columns = resolveColumns(fields, columnOverrides);
  if (findMissingRoles(columns, false).length > 0)
    throw createMissingColumnsError('The ledger', fields, columns);
  return columns;
}

function getColumnType(column: string, job: ClusterCommand): Schema[string] {
  if (/^(graph|variant|from|to|hash|address|status|reasons?|history|model|measure)$/.test(column))
    return 'VARCHAR';
  if (/^(node|source|target|slice)$/.test(column)) return 'INTEGER';
  if (/^(nodes|edges|size)$/.test(column)) return 'BIGINT';
  const isFloat32 =
    job.command === 'build' &&
    column === 'weight' &&
    isLogarithm(job.options.variant ?? 'tsgn', job.options.weight ?? 'log10');
  return isFloat32 ? 'FLOAT' : 'DOUBLE';
}

/** Gets the table headers by running an empty partition, which also validates the options. */
async function inferTableSchemas(worker: WorkerPlan): Promise<Record<string, Schema>> {
  const nullStream = new Writable({ write: (_text, _encoding, callback) => callback() });
  const { headers } = await runPartition(worker, Readable.from([]), nullStream);
  const toSchema = (names: string[]) =>
    Object.fromEntries(names.map((name) => [name, getColumnType(name, worker)]));
  return Object.fromEntries(
    Object.entries(headers).map(([table, names]) => [table, toSchema(names)]),
  );
}

/** Resolves the targets, the extent and the need for the activity. For `score`, the model has the defaults. */
async function resolveSelection(
  job: ClusterCommand,
  options: ReadGraphsOptions,
): Promise<Selection & { usesActivity: boolean }> {
  const model =
    job.command === 'score' ? await loadDetector(job.options.model, job.options) : undefined;
  if (
    (options.addresses ?? options.targets ?? options.labels) === undefined &&
    !options.allAccounts
  )
    throw createArgumentError(
      msg`A cluster job requires ${citeOption('allAccounts', true)}, ${citeOption('targets')}, ${citeOption('labels')} or ${citeOption('addresses')}.`,
      { option: 'allAccounts' },
    );
  const { selection } = await ReadSession.use(options, (session) =>
    readSelection(session, { ...options, ...model?.resolveExtent(options) }),
  );
  const invalidAddress = selection.targets?.find((address) => !plainAddressPattern.test(address));
  if (invalidAddress !== undefined) throw createAddressError(invalidAddress);
  return { ...selection, usesActivity: model?.activityMode === 'required' };
}

/** Limits `hubCap` to 2^30, because Spark's row numbers have 32 bits and JSON has no Infinity. */
const toExtent = ({ form, hubCap }: Selection['extent']): WorkerPlan['extent'] =>
  form === 'two-hops' ? { hops: 2, hubCap: Math.min(hubCap, 2 ** 30) } : { form };

/** Validates `job` against a ledger with `columnNames`, and returns the plan for distributing it. */
export async function planClusterJob(
  job: ClusterCommand,
  columnNames: string[],
  options: ReadGraphsOptions,
): Promise<ClusterPlan> {
  for (const option of unsupportedOptions)
    if (options[option] !== undefined)
      throw createArgumentError(msg`A cluster job does not support ${citeOption(option)}.`, {
        option,
        received: options[option],
      });
  if (Reflect.get(job.options, 'blocklist') !== undefined)
    throw createArgumentError(
      msg`A cluster job does not support ${citeOption('blocklist')}. Use ${citeOption('shard')} on each machine.`,
      { option: 'blocklist' },
    );
  if (job.command === 'build' && job.options.variant === 'transfers')
    throw createArgumentError(
      msg`A cluster job does not support ${citeOption('variant', 'transfers')}, because it does not shuffle hashes. Use ${citeOption('shard')} on each machine.`,
      { option: 'variant', received: 'transfers' },
    );
  const ledgerColumns = resolveLedgerColumns(columnNames, options);
  const { roles, statuses, kinds, unmapped, layout, coin = 'ETH', activityRoles } = ledgerColumns;
  const { targets, allAccounts, isByLabels, extent, usesActivity } = await resolveSelection(
    job,
    options,
  );
  const hasTokens = hasTokenColumns(ledgerColumns);
  if (hasTokens && !usesActivity) throw createTokenTableError();
  const { unit, columns, dateOrder, since, until, skipBadRows, threads } = options;
  const memory = options.memory ?? defaultMemoryBytes;
  const worker: WorkerPlan = {
    ...job,
    release: getPackageVersion(),
    reading: { unit, columns, dateOrder, since, until, skipBadRows, memory, threads },
    extent: toExtent(extent),
    columns: columnNames,
    coin,
    knowsFailures: statuses.length > 0 || layout.listsOnlySuccesses === true || hasTokens,
    usesActivity,
    transactionsInGraph: Math.floor(parseMemory(memory) / bytesPerTransactionInGraph),
    lineMarker,
  };
  const usedFields = [
    ...Object.values({ ...roles, ...(usesActivity && activityRoles) }),
    ...[...statuses, ...unmapped].map(({ field }) => field),
    ...kinds,
  ];
  const { minTransactions = Number(isByLabels), maxTransactions = Infinity } = allAccounts ?? {};
  return {
    worker,
    usedColumns: columnNames.filter((name) => usedFields.some((field) => field?.name === name)),
    inputColumn: activityRoles.input?.name ?? null,
    // A call inside a reverted call transfers nothing, so one worker needs all traces of a transaction.
    groupColumn: (roles.trace && (roles.transactionIndex ? roles.block : roles.hash)?.name) ?? null,
    hasHashes: roles.hash !== undefined,
    amountTolerance: realConstants.amountTolerance,
    targets: targets ?? null,
    minTransactions,
    maxTransactions: maxTransactions < Infinity ? maxTransactions : null,
    tables: await inferTableSchemas(worker),
  };
}
