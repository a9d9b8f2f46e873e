// Queries about methods and their options, all derived from the methods' descriptors.

import { TsgnError } from '../util/errors.ts';
import { type OptionSpec, type OptionSpecs, resolveOptions } from './core/option-spec.ts';
import { deviceOptions } from './neural/options.ts';
import {
  findDefinition,
  type MethodName,
  type MethodOptions,
  methodDefinitions,
  selectionOptions,
} from './registry.ts';
import { prefilterOptions } from './rules/prefilter.ts';

export interface OptionDescription
  extends Pick<OptionSpec, 'type' | 'help' | 'default' | 'defaultDescription'> {
  name: string;
  /** The valid values, as in the `expected` of an error: "an integer from 2 to 256". */
  expected?: string;
}

export interface MethodCatalog {
  /** The options of each method, in the order of `methodNames`. */
  methods: { name: MethodName; options: OptionDescription[] }[];
  /** The options that select a method. */
  selectionOptions: OptionDescription[];
  /** The options of every neural network that also apply to a loaded model. */
  deviceOptions: OptionDescription[];
  /** The options of the prefilter, which also apply to a loaded model. */
  prefilterOptions: OptionDescription[];
}

/** Reads the range from the error for NaN, so that the check is the range's only definition. */
function getExpectedValues(name: string, spec: OptionSpec): string | undefined {
  try {
    spec.check(name, NaN);
    return undefined;
  } catch (error) {
    if (error instanceof TsgnError) return error.expected;
    throw error;
  }
}

function describeOptions(specs: OptionSpecs): OptionDescription[] {
  return Object.entries(specs).map(([name, spec]) => ({
    name,
    type: spec.type,
    help: spec.help,
    default: spec.default,
    defaultDescription: spec.defaultDescription,
    expected: getExpectedValues(name, spec),
  }));
}

/** Returns each method's options with their defaults, ranges and help, as JSON-compatible data. */
export function describeMethods(): MethodCatalog {
  return {
    methods: methodDefinitions.map(({ name, options }) => ({
      name,
      options: describeOptions(options),
    })),
    selectionOptions: describeOptions(selectionOptions),
    deviceOptions: describeOptions(deviceOptions),
    prefilterOptions: describeOptions(prefilterOptions),
  };
}

/** Returns true if `embed` needs a trained model for the method that `options` selects. */
export function learnsVectors(options: MethodOptions): boolean {
  return findDefinition(options).learnsVectors && !options.prefilter;
}

function listAppliedOptions(options: MethodOptions): string[] {
  const specs = findDefinition(options).options;
  const values = resolveOptions(specs, options);
  return Object.keys({ ...selectionOptions, ...specs }).filter(
    (name) => specs[name]?.appliesTo?.(values) ?? true,
  );
}

/**
 * Returns the names of the method options that are set but have no effect on the selected method.
 * With `model`, only the options of the device and the prefilter have an effect.
 */
export function ignoredOptions(options: MethodOptions & { model?: unknown }): string[] {
  const tables = [selectionOptions, ...methodDefinitions.map((definition) => definition.options)];
  const appliedNames = new Set([
    ...(options?.model ? [] : listAppliedOptions(options)),
    ...Object.keys(prefilterOptions),
  ]);
  return [...new Set(tables.flatMap(Object.keys)).difference(appliedNames)].filter(
    (name) => Reflect.get(options, name) !== undefined,
  );
}
