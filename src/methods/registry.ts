// The list of methods. To add one, write its file, and add its descriptor to `methodDefinitions`
// and its option type to `MethodOptions`. Networks are listed in neural/models/registry.ts.

import { registerOptionNames } from '../runtime/option-names.ts';
import { checkOptions } from '../util/validation.ts';
import type { MethodDefinition } from './core/definition.ts';
import type { Method } from './core/method.ts';
import { defineChoiceOption, resolveOptions } from './core/option-spec.ts';
import type { VectorForestOptions } from './core/pca-forest.ts';
import { walkMethods } from './embeddings/walk-method.ts';
import type { WalkOptions } from './embeddings/walks.ts';
import { type WlEmbeddingOptions, wlEmbeddingMethods } from './embeddings/wl-embedding.ts';
import { type FlowOptions, flow } from './flow/method.ts';
import { type HandcraftedOptions, handcrafted } from './handcrafted/method.ts';
import { networkMethods } from './neural/methods.ts';
import { deviceOptions, type NeuralOptions } from './neural/options.ts';
import { density, fast, type RuleOptions, repeat } from './rules/detectors.ts';
import { applyPrefilter, type PrefilterOptions, prefilterOptions } from './rules/prefilter.ts';

export const methodDefinitions = [
  flow,
  handcrafted,
  ...wlEmbeddingMethods,
  ...walkMethods,
  ...networkMethods,
  fast,
  density,
  repeat,
];

export interface MethodOptions
  extends FlowOptions,
    HandcraftedOptions,
    NeuralOptions,
    PrefilterOptions,
    RuleOptions,
    WlEmbeddingOptions,
    WalkOptions,
    VectorForestOptions {
  /** Default: `flow`, or `handcrafted` if `variant` is set. */
  method?: MethodName;
}

export type MethodName = (typeof methodDefinitions)[number]['name'];
export const methodNames: readonly MethodName[] = methodDefinitions.map(({ name }) => name);

export const selectionOptions = {
  method: {
    ...defineChoiceOption('the detection method', methodNames),
    defaultDescription: `${flow.name}, or ${handcrafted.name} if a variant is set`,
  },
};

const sharedOptions = { ...selectionOptions, ...deviceOptions, ...prefilterOptions };
registerOptionNames(Object.keys(sharedOptions));
for (const { options } of methodDefinitions) registerOptionNames(Object.keys(options));

type KeysOfEach<Table> = Table extends object ? keyof Table : never;
export type MethodOptionName = KeysOfEach<
  typeof sharedOptions | (typeof methodDefinitions)[number]['options']
>;

/** Returns the descriptor of the method that `options` selects. */
export function findDefinition(options: MethodOptions): MethodDefinition {
  checkOptions(options);
  const { method } = resolveOptions(selectionOptions, options);
  const defaultDefinition = options.variant === undefined ? flow : handcrafted;
  return methodDefinitions.find(({ name }) => name === method) ?? defaultDefinition;
}

export function createMethod(options: MethodOptions): Method {
  return applyPrefilter(findDefinition(options).create(options), options);
}
