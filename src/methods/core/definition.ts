import type { Method } from './method.ts';
import { type OptionSpecs, type OptionValues, resolveOptions } from './option-spec.ts';

/** The descriptor of a method. The registry derives validation, defaults and help from it. */
export interface MethodDefinition<
  Name extends string = string,
  Specs extends OptionSpecs = OptionSpecs,
> {
  name: Name;
  options: Specs;
  /** True if only a classifier that was fitted to labels provides the method's vectors. */
  learnsVectors: boolean;
  /** Validates `options` and returns the configured method. */
  create(options: object): Method;
}

/**
 * Creates a method's descriptor. `create` receives the validated `values` of `options`, and the
 * caller's `rawOptions` for those that several methods share, such as `seed`.
 */
export function defineMethod<const Name extends string, Specs extends OptionSpecs>(definition: {
  name: Name;
  options: Specs;
  learnsVectors?: boolean;
  create(values: OptionValues<Specs>, rawOptions: object): Method;
}): MethodDefinition<Name, Specs> {
  const { name, options, learnsVectors = false } = definition;
  return {
    name,
    options,
    learnsVectors,
    create: (rawOptions) => definition.create(resolveOptions(options, rawOptions), rawOptions),
  };
}
