// The list of neural networks. To add one, write its file, add its descriptor to
// `networkDefinitions`, and declare any new option in `ArchitectureOptions`.

import { createInternalError } from '../../../util/errors.ts';
import type { Architecture } from '../settings.ts';
import type { NetworkDefinition } from './definition.ts';
import { diffpool } from './diffpool.ts';
import { i2bgnn } from './i2bgnn.ts';
import { mcgc } from './mcgc.ts';
import { type TegDetectorOptions, tegDetector } from './tegdetector.ts';
import { u2gnn } from './u2gnn.ts';

export const networkDefinitions = [diffpool, u2gnn, tegDetector, i2bgnn, mcgc];

export interface ArchitectureOptions extends TegDetectorOptions {
  /** The units in a layer. Default: 32 for `i2bgnn`, else 16. */
  width?: number;
  /**
   * The clusters after the first pooling. The second pooling of `diffpool` keeps a quarter of them.
   * Default: 8 for `diffpool`, and 2 for `tegdetector` and `mcgc`.
   */
  clusters?: number;
  /** For `u2gnn`: the maximum number of neighbors that a node attends to. Default: 8. */
  neighbors?: number;
}

export function getNetworkDefinition({ method }: Architecture): NetworkDefinition {
  const definition = networkDefinitions.find(({ name }) => name === method);
  if (definition) return definition;
  throw createInternalError(`No network is named ${method}.`);
}

export const getVectorWidth = (architecture: Architecture) =>
  (getNetworkDefinition(architecture).vectorWidthFactor ?? 1) * architecture.width;
