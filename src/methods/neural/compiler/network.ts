import { linear } from '../../../autodiff/layers.ts';
import { Scope } from '../../../autodiff/scope.ts';
import type { Tensor } from '../../../autodiff/tensor.ts';
import type { NetworkBody } from '../models/definition.ts';
import { getNetworkDefinition } from '../models/registry.ts';
import type { BatchOptions } from '../models/slice-batch.ts';
import type { Architecture } from '../settings.ts';

/** The operator graph from which every program of a network is compiled, for every device. */
export interface Network extends NetworkBody {
  scope: Scope;
  /** A row for each graph, with the logits of label 0 and label 1. */
  logits: Tensor;
}

export function defineNetwork(architecture: Architecture, options: BatchOptions): Network {
  const scope = new Scope(options.lowering);
  const body = getNetworkDefinition(architecture).defineBody(scope, architecture, options);
  return { ...body, scope, logits: linear(scope, 'classes', body.vectors, 2) };
}
