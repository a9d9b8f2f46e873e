import { resolveOptions } from '../methods/core/option-spec.ts';
import type { PcaForestSettings, VectorForestOptions } from '../methods/core/pca-forest.ts';
import { componentsOption, treesOption } from '../methods/core/shared-options.ts';

const vectorForestOptions = {
  trees: treesOption,
  components: { ...componentsOption, default: 1024 },
};

/** Validates the options of the forest that classifies external or custom vectors. */
export const resolveForestSettings = (options: VectorForestOptions): PcaForestSettings =>
  resolveOptions(vectorForestOptions, options);
