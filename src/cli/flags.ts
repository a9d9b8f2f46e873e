// Flags that several commands share. Each flag's attribute name is the name of its library option.

import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ColumnNames } from '../index.ts';
import { OutputFlag } from './output-flag.ts';
import { openStandardOutput } from './terminal.ts';
import {
  appendValue,
  createListParser,
  parseFraction,
  parseNumber,
  parseSingleFile,
} from './value-parsers.ts';

/** Creates a repeatable flag, whose name is singular, for the plural library option `option`. */
export const createListFlag = (option: string, flags: string, description: string) =>
  Object.assign(new Option(flags, description), { attributeName: () => option });

export const createAddressFlag = (description: string) =>
  createListFlag('addresses', '--address <address>', description).argParser(
    createListParser(String),
  );

/** Rejects a second asset. By default, Commander keeps the last value of a repeated flag. */
function parseAssetFlag(text: string, previous: string | undefined): string {
  if (previous === undefined || previous.toLowerCase() === text.toLowerCase()) return text;
  throw new InvalidArgumentError(
    'A run reads one asset, because amounts of different assets cannot be summed. Run once per asset; tsgn inspect lists them.',
  );
}

/** Parses ROLE=NAME. Each role has one column, except `ignore`, which may be repeated. */
function parseColumnFlag(text: string, previous: ColumnNames = {}): ColumnNames {
  const [, role, name] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (role === undefined || name === undefined)
    throw new InvalidArgumentError('Expected ROLE=NAME, such as amount=total.');
  if (role === 'ignore') return { ...previous, ignore: [previous.ignore ?? [], name].flat() };
  if (Object.hasOwn(previous, role))
    throw new InvalidArgumentError(`The role ${role} already has a column.`);
  return { ...previous, [role]: name };
}

export function addRunFlags(command: Command): Command {
  return command
    .optionsGroup('Running:')
    .option('--threads <n>', 'threads to use (default: all cores)', parseNumber)
    .option('--resource-usage', 'print the time, peak memory and serial share at the end')
    .option('-q, --quiet', 'print no progress and no summary');
}

export function addReadFlags(command: Command): Command {
  return command
    .optionsGroup('Reading:')
    .option(
      '--asset <address>',
      'the contract address of the token to read (default: the native coin)',
      parseAssetFlag,
    )
    .option('--unit <unit>', 'ether, gwei or wei, for files whose layout has no fixed unit')
    .addOption(
      createListFlag(
        'columns',
        '--column <role=name>',
        'the column for from, to, amount, timestamp, hash, status or asset, or one to ignore; repeatable',
      ).argParser(parseColumnFlag),
    )
    .option('--date-order <order>', 'dmy or mdy, for ambiguous dates')
    .option('--receipts <file>', "receipts with each transaction's status; repeatable", appendValue)
    .option('--blocks <file>', 'blocks with their timestamps; repeatable', appendValue)
    .option('--since <time>', 'the earliest time to read: a date or Unix seconds')
    .option('--until <time>', 'the latest time to read; a date includes the entire day')
    .option('--skip-bad-rows', 'skip and count invalid rows instead of failing')
    .option('--memory <size>', 'memory budget, such as 512MB (default: 2GB)');
}

/** Adds the input arguments, and the flags that select and read graphs. */
export function addGraphFlags(
  command: Command,
  inputs = '<inputs...>',
  defaultSelection = 'the inputs are one graph',
): Command {
  command
    .argument(inputs, 'files, directories, globs, or - for standard input')
    .optionsGroup(`Selecting graphs (default: ${defaultSelection}):`)
    .addOption(createAddressFlag('one graph for this account; repeatable'))
    .option('--targets <file>', 'one graph for each account in this list', appendValue)
    .option(
      '--labels <file>',
      'one graph for each row of address,label, where 1 is phishing',
      parseSingleFile,
    )
    .option('--per-file', 'one graph for each file')
    .option('--all-accounts', 'one graph for every account')
    .option(
      '--min-transactions <n>',
      'with --all-accounts: omit accounts with fewer transactions',
      parseNumber,
    )
    .option(
      '--max-transactions <n>',
      'with --all-accounts: omit accounts with more transactions',
      parseNumber,
    )
    .option('--form <form>', 'star (the default), or net to add transactions among counterparties')
    .option(
      '--hops <n>',
      '1 (the default), or 2 to add every transaction of each counterparty',
      parseNumber,
    )
    .option(
      '--hub-cap <n>',
      "with --hops 2: keep this many of a counterparty's latest transactions (default: 10000)",
      parseNumber,
    )
    .option('--shard <i/n>', 'process the i-th of n shards of the graphs');
  return addRunFlags(addReadFlags(command));
}

export function addGapFlags(command: Command): Command {
  return command
    .optionsGroup('Edges of the variants temporal and multiple:')
    .option('--max-gap-seconds <n>', 'the maximum time between linked transactions', parseNumber)
    .option(
      '--gap-quantile <fraction>',
      "keep this fraction of each graph's edges, shortest gaps first",
      parseFraction,
    )
    .option('--link-equal-times', 'also link transactions with equal timestamps');
}

export function addSearchFlags(command: Command): Command {
  return command
    .optionsGroup('Closeness and betweenness, for handcrafted:')
    .option('--max-search-steps <n>', 'work limit for exact values (default: 2e10)', parseNumber)
    .option(
      '--sample-nodes <n>',
      'above that limit, estimate the values from this many nodes',
      parseNumber,
    );
}

export const createOverwriteFlag = () => new Option('--overwrite', 'replace existing output files');

/** Adds the output flags of a command that writes one record for each result. */
export function addRecordFlags(command: Command): Command {
  return command
    .addOption(
      new OutputFlag('--out <file>', 'the output file (default: standard output)', {
        acceptsStdout: true,
      }),
    )
    .option(
      '--format <format>',
      "csv, json, jsonl, parquet or arrow (default: from the file's extension)",
    )
    .addOption(createOverwriteFlag());
}

export function addTableFlags(command: Command, formats: string): Command {
  return command
    .addOption(
      new OutputFlag(
        '--out <file>',
        'the output file; a rerun resumes (default: standard output)',
        {
          acceptsStdout: true,
          isResumable: true,
        },
      ),
    )
    .option('--format <format>', `${formats} (default: from the file's extension)`)
    .addOption(createOverwriteFlag());
}

/** Returns the path `out`, or standard output if `out` is unset or `-`. */
export const resolveOutput = <Out>({ out }: { out?: Out }) =>
  out === undefined || out === '-' ? openStandardOutput() : out;
