// Renders the library options that errors and warnings cite as command-line flags.

import type { Command, Option } from 'commander';
import type { OptionFormatter } from '../index.ts';

/**
 * Library options that the CLI derives from a flag with another attribute name. `--address` and
 * `--column` need no entry, because their attribute names are `addresses` and `columns`.
 */
const flagAttributes = new Map([
  ['detector', 'model'],
  ['account', 'addresses'],
]);

function listFlags(command: Command): Option[] {
  return [...command.options, ...command.commands.flatMap(listFlags)];
}

const getProgram = (command: Command): Command =>
  command.parent ? getProgram(command.parent) : command;

/**
 * Finds the flags that set `option`: one, or a `--name` and `--no-name` pair. Falls back to the other
 * commands, because `tsgn worker run` executes a command whose flags it does not declare.
 */
function findFlags(command: Command, option: string): Option[] {
  const attribute = flagAttributes.get(option) ?? option;
  const isMatch = (flag: Option) => flag.attributeName() === attribute;
  const flags = command.options.filter(isMatch);
  return flags.length > 0 ? flags : listFlags(getProgram(command)).filter(isMatch);
}

/** Returns one argument for each use of the flag. An object becomes KEY=VALUE arguments. */
function formatArguments(value: unknown): string[] {
  if (Array.isArray(value)) return [value.join()];
  if (!(value instanceof Object)) return [String(value)];
  return Object.entries(value).flatMap(([key, items]) =>
    [items].flat().map((item) => `${key}=${item}`),
  );
}

const quoteArgument = (text: string) =>
  /^[\w.,:=/%+-]+$/.test(text) ? text : JSON.stringify(text);

/** Creates a formatter that renders an option as its flag. An option without a flag keeps its name. */
export function createFlagFormatter(command: Command): OptionFormatter {
  return (option, value) => {
    const flags = findFlags(command, option);
    const flag = flags.find(({ negate }) => negate === (value === false)) ?? flags[0];
    if (flag?.long === undefined)
      return value === undefined ? option : `${option}: ${JSON.stringify(value)}`;
    if (value === undefined) return flag.long;
    if (typeof value === 'boolean') return value === flag.negate ? `no ${flag.long}` : flag.long;
    return formatArguments(value)
      .map((argument) => `${flag.long} ${quoteArgument(argument)}`)
      .join(' ');
  };
}
