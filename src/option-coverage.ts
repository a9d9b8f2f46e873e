// Compiles only if the known option names are exactly the keys of the public option types.

import type * as api from './index.ts';
import type { MethodOptionName } from './methods/registry.ts';
import type { optionNames } from './runtime/option-names.ts';

type PublicOptions =
  | api.BoostingOptions
  | api.BuildOptions
  | api.CampaignOptions
  | api.CompareModelsOptions
  | api.CreateGraphsOptions
  | api.EvaluateOptions
  | api.ExplorerOptions
  | api.ForestOptions
  | api.GenerateOptions
  | api.LabelNodesOptions
  | api.MonitorOptions
  | api.RandomWalksOptions
  | api.ReproduceOptions
  | api.RobustnessOptions
  | api.ScoreOptions
  | api.StreamHistoriesOptions
  | api.TimingOptions
  | api.TraceOptions
  | api.TrainOptions
  | api.WriteFeaturesOptions
  | api.WriteGraphsOptions
  | api.WriteHistoriesOptions
  | api.WriteTraceOptions
  | api.WriteVectorsOptions
  | api.WriteVerdictsOptions
  | api.WriteViewOptions;

type KeysOfEach<Options> = Options extends object ? keyof Options : never;
type AssertNever<Names extends never> = Names;
type ListedName = (typeof optionNames)[number] | MethodOptionName;

/** @internal */
export type UnlistedNames = AssertNever<Exclude<KeysOfEach<PublicOptions>, ListedName>>;
/** @internal */
export type UnusedNames = AssertNever<Exclude<ListedName, KeysOfEach<PublicOptions>>>;
