// Declarative method options. This module must not load the addon: the network compiler imports it.

import { checkChoice, checkInteger, checkNumber } from '../../util/validation.ts';

/** The single definition of a method option's default, valid range and help. */
export interface OptionSpec<Value = unknown> {
  /** How a text interface parses the value. A `fraction` may also be written as a percentage. */
  type: 'number' | 'fraction' | 'string' | 'list' | 'boolean';
  /** A lower-case phrase that states neither the default nor the range. */
  help: string;
  /** Used if the option is not set. */
  default?: string | number;
  /** For an option without `default`: the behaviour if the option is not set. */
  defaultDescription?: string;
  /** Returns `value` if it is valid, and otherwise throws INVALID_ARGUMENT about option `name`. */
  check(name: string, value: unknown): Value;
  /** Tests whether the option has an effect, given the values of all options. Default: always. */
  appliesTo?(values: Record<string, unknown>): boolean;
}

/** Specs by option name. The key order is the order of the settings in a model file. */
export type OptionSpecs = Record<string, OptionSpec>;

export type OptionValues<Specs extends OptionSpecs> = {
  -readonly [Name in keyof Specs]:
    | ReturnType<Specs[Name]['check']>
    | (Specs[Name] extends { default: string | number } ? never : undefined);
};

/** Validates the options that `specs` names and applies their defaults, in the order of `specs`. */
export function resolveOptions<Specs extends OptionSpecs>(
  specs: Specs,
  options: object,
): OptionValues<Specs>;
export function resolveOptions(specs: OptionSpecs, options: object): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  for (const [name, spec] of Object.entries(specs)) {
    const value: unknown = Reflect.get(options, name) ?? spec.default;
    values[name] = value === undefined ? undefined : spec.check(name, value);
  }
  return values;
}

export function defineIntegerOption(help: string, min: number, max?: number): OptionSpec<number> {
  return { type: 'number', help, check: (name, value) => checkInteger(name, value, min, max) };
}

/** Defines a real-valued option with `min <= value <= max`. */
export function defineRealOption(help: string, min: number, max: number): OptionSpec<number> {
  const isInRange = (value: number) => value >= min && value <= max;
  return {
    type: min === 0 && max === 1 ? 'fraction' : 'number',
    help,
    check: (name, value) => checkNumber(name, value, `from ${min} to ${max}`, isInRange),
  };
}

export function defineChoiceOption<const Choice extends string>(
  help: string,
  choices: readonly Choice[],
): OptionSpec<Choice> {
  return { type: 'string', help, check: (name, value) => checkChoice(name, value, choices) };
}

export function defineBooleanOption(help: string): OptionSpec<boolean> {
  return { type: 'boolean', help, check: (name, value) => checkChoice(name, value, [true, false]) };
}

/** Defines a numeric option that `checkValue` validates. */
export function defineNumberOption(
  help: string,
  checkValue: (name: string, value: unknown) => number,
  type: 'number' | 'fraction' = 'number',
): OptionSpec<number> {
  return { type, help, check: checkValue };
}
