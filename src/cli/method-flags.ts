// The flags of the commands that fit or run a method, generated from the methods' descriptors.

import { type Command, Option } from 'commander';
import type { MethodCatalog, MethodOptions, OptionDescription } from '../index.ts';
import type { CommandContext } from './action.ts';
import { createFlagFormatter } from './flag-formatter.ts';
import { addGraphFlags } from './flags.ts';
import { UsageError } from './usage-error.ts';
import { createListParser, parseFraction, parseNumber } from './value-parsers.ts';

/** The result of `describeMethods()`. scripts/bundle.ts inlines it, so --help loads no addon. */
declare const METHOD_CATALOG: MethodCatalog;

type MethodOption = OptionDescription & { method?: string };

interface Flag extends Pick<OptionDescription, 'type'> {
  /** The flag with its placeholder, as in `--walk-length <n>`. */
  usage: string;
  help: string;
}

const listMethods = (options: readonly MethodOption[]) =>
  options.map(({ method }) => method).join(', ');

/** Formats the most frequent default, and then each other one with its methods. */
function formatDefaults(options: readonly MethodOption[]): string | undefined {
  const groups = Map.groupBy(options, (option) => option.default ?? option.defaultDescription);
  if (groups.size === 1 && groups.has(undefined)) return undefined;
  const values = [...groups]
    .toSorted(([, a], [, b]) => b.length - a.length)
    .map(([value = 'none', group], rank) =>
      rank === 0 ? String(value) : `${value} for ${listMethods(group)}`,
    );
  return `default: ${values.join('; ')}`;
}

/** `options` has one option's description by each method that takes the option. */
function createFlag(option: OptionDescription, options = [option]): Flag {
  const { name, type, help, expected } = option;
  const flagName = name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  const placeholder = { number: 'n', fraction: 'fraction', string: 'name', list: 'names' };
  const choices = type === 'string' || type === 'list' ? `: ${expected}` : '';
  const defaults = formatDefaults(options);
  return {
    type,
    usage: type === 'boolean' ? `--${flagName}` : `--${flagName} <${placeholder[type]}>`,
    help: `${help}${choices}${defaults ? ` (${defaults})` : ''}`,
  };
}

/** Groups the flags by the methods that take them, starting with the most widely shared. */
function createMethodGroups({ methods, prefilterOptions }: MethodCatalog): [string, Flag[]][] {
  const options = methods.flatMap((method) =>
    method.options.map((option) => ({ ...option, method: method.name })),
  );
  const optionsByName = Map.groupBy(options, ({ name }) => name);
  for (const { name } of prefilterOptions) optionsByName.delete(name);
  const sortedGroups = [...optionsByName.values()].toSorted((a, b) => b.length - a.length);
  return [...Map.groupBy(sortedGroups, listMethods)].map(([methodList, groups]) => [
    // Commander does not wrap headings.
    `For ${methodList}:`.replaceAll(/(?=.{81})(.{1,80}) /g, '$1\n'),
    groups.flatMap((group) => (group[0] ? createFlag(group[0], group) : [])),
  ]);
}

const methodGroups = createMethodGroups(METHOD_CATALOG);

function addFlagGroup(command: Command, heading: string, flags: readonly Flag[]): Command {
  command.optionsGroup(heading);
  for (const { type, usage, help } of flags) {
    const option = new Option(usage, help);
    if (type === 'list') option.argParser(createListParser(String));
    if (type === 'number') option.argParser(parseNumber);
    if (type === 'fraction') option.argParser(parseFraction);
    command.addOption(option);
  }
  return command;
}

const createFlags = (options: readonly OptionDescription[]) =>
  options.map((option) => createFlag(option));

export function addDeviceFlags(command: Command): Command {
  const flags = createFlags(METHOD_CATALOG.deviceOptions);
  return addFlagGroup(command, 'Running a neural network:', flags);
}

export function addPrefilterFlags(command: Command): Command {
  const heading =
    "The central ratio, a target's fraction of its two-hop graph (fast, --prefilter):";
  return addFlagGroup(command, heading, createFlags(METHOD_CATALOG.prefilterOptions));
}

export function addMethodFlags(command: Command): Command {
  addFlagGroup(command, 'Choosing a method:', createFlags(METHOD_CATALOG.selectionOptions));
  command.option('--seed <n>', 'the seed of every random choice (default: 0)', parseNumber);
  for (const [heading, flags] of methodGroups) addFlagGroup(command, heading, flags);
  return addGraphFlags(addPrefilterFlags(addDeviceFlags(command)));
}

export function addFalseAlarmFlag(command: Command): Command {
  return command.option(
    '--false-alarm-rate <fraction>',
    'the fraction of ordinary accounts that may be flagged (default: 0.01)',
    parseFraction,
  );
}

export function requireLabels({ command }: CommandContext): void {
  if (command.getOptionValue('labels') === undefined)
    throw new UsageError(`${command.name()} needs --labels FILE, a table of address,label.`);
}

/** Warns instead of failing, because a script that compares methods may pass the same flags to all. */
export function warnAboutIgnoredFlags(
  { command, tsgn, terminal }: CommandContext,
  options: MethodOptions & { model?: unknown },
) {
  const formatFlag = createFlagFormatter(command);
  const flags = tsgn.ignoredOptions(options).map((option) => formatFlag(option));
  const subject = options.model ? 'a saved model' : 'this method';
  if (flags.length > 0) terminal.warn(`No effect on ${subject}: ${flags.join(', ')}.`);
}
