import { readFile } from 'node:fs/promises';
import { json } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { ClusterCommand, WorkerPlan } from '../../index.ts';
import { type CommandContext, getFlagName, hideCommandFlags, setAction } from '../action.ts';
import { createUsageFailure, formatErrorRecord } from '../failures.ts';
import { createFlagFormatter } from '../flag-formatter.ts';
import { UsageError } from '../usage-error.ts';
import { readAllowList, type VerdictFlags } from '../verdict-flags.ts';
import { addBuildCommand } from './build.ts';
import { addFeaturesCommand } from './features.ts';
import { addScoreCommand } from './score.ts';

const workerSettings = { printsErrorRecord: true };

async function printPlan(
  name: ClusterCommand['command'],
  context: CommandContext<VerdictFlags>,
  inputs: string[],
): Promise<void> {
  const { command, tsgn, terminal, options } = context;
  if (inputs.join() !== '-') throw new UsageError('All inputs must precede the first flag.');
  const unsupportedOption = ['out', 'format', 'json', 'dryRun', 'explorer'].find(
    (option) => option in options,
  );
  if (unsupportedOption)
    throw new UsageError(
      `A cluster job does not support ${getFlagName(command, unsupportedOption)}.`,
    );
  const columnNames = await json(process.stdin).catch(() => undefined);
  if (!Array.isArray(columnNames))
    throw new UsageError("Standard input must be a JSON array of the ledger's column names.");

  // The plan is serialised as JSON, so it gets the flags without listeners. `plan.targets` lists the
  // addresses.
  const flags = hideCommandFlags({ ...command.opts<VerdictFlags>() });
  const workerOptions = { ...flags, addresses: undefined, allow: await readAllowList(context) };
  const plan = await tsgn.planClusterJob(
    { command: name, options: workerOptions },
    columnNames.map(String),
    options,
  );
  terminal.print(`${JSON.stringify(plan)}\n`);
}

/** Adds subcommands with the flags of features, build and score, which print a plan instead. */
function addPlanCommand(worker: Command): void {
  const plan = worker
    .command('plan')
    .description('validate a job and print its plan, given the column names on standard input');
  for (const addCommand of [addFeaturesCommand, addBuildCommand, addScoreCommand]) addCommand(plan);
  for (const name of ['features', 'build', 'score'] as const) {
    const command = plan.commands.find((candidate) => candidate.name() === name);
    if (command)
      setAction<VerdictFlags>(
        command,
        (context, inputs) => printPlan(name, context, inputs),
        workerSettings,
      );
  }
}

async function readPlan(path: string): Promise<WorkerPlan> {
  const text = await readFile(path, 'utf8');
  try {
    return JSON.parse(text);
  } catch {
    throw new UsageError(`The plan ${path} is not valid JSON.`);
  }
}

async function runStep(
  step: 'readSplit' | 'runPartition',
  { command, tsgn, terminal, options }: CommandContext,
  planPath: string,
): Promise<void> {
  const plan = await readPlan(planPath);
  const formatOption = createFlagFormatter(command);
  const warnings: string[] = [];
  const summary = await tsgn[step](plan, process.stdin, process.stdout, {
    signal: options.signal,
    onWarning: (_, warning) => warnings.push(warning.formatMessage(formatOption)),
  });
  // The summary is the last line, so that the driver can detect a truncated output.
  terminal.print(`${plan.lineMarker}\t${JSON.stringify({ ...summary, warnings })}\n`);
}

export function addWorkerCommand(program: Command): void {
  const worker = program
    .command('worker')
    .description('run a step of the Spark job (called by the job)')
    .configureOutput({
      outputError(text, write) {
        const message = text.replace(/^error: /, '').trimEnd();
        write(`tsgn: ${message}\n${formatErrorRecord(createUsageFailure(message))}\n`);
      },
    });
  addPlanCommand(worker);
  const steps = [
    ['read', 'readSplit', 'convert raw rows to transactions'],
    ['run', 'runPartition', "compute the results of a partition's targets"],
  ] as const;
  for (const [name, step, description] of steps) {
    const command = worker
      .command(name)
      .description(description)
      .argument('<plan>', "a JSON file with the plan's worker field");
    setAction<object>(
      command,
      (context, [planPath = '']) => runStep(step, context, planPath),
      workerSettings,
    );
  }
}
