// The layers that I2BGNN and MCGC share.

import { activate, layerNorm } from '../../../autodiff/activations.ts';
import { linear } from '../../../autodiff/layers.ts';
import { affine } from '../../../autodiff/products.ts';
import type { Scope } from '../../../autodiff/scope.ts';
import { getFixedSize, type Tensor } from '../../../autodiff/tensor.ts';
import type { Level } from './clusters.ts';
import type { Embedding } from './slice-batch.ts';

/** A graph convolution with a bias, ReLU and layer normalization. */
export function applyGcnLayer(
  scope: Scope,
  name: string,
  level: Level,
  x: Tensor | Embedding,
  width: number,
): Tensor {
  const isEmbedding = 'multiplyBy' in x;
  const weights = scope.addMatrix(name, isEmbedding ? x.width : getFixedSize(x, -1), width);
  const bias = scope.addParameter(`${name}.bias`, [width], 0);
  const product = isEmbedding ? x.multiplyBy(weights) : affine(x, weights);
  return activate(level.convolve(product), { hasRelu: true, hasLayerNorm: true }, bias);
}

/** `maxima` are all well above 0, so without normalization a few steps can leave every ReLU dead. */
export function applyMaxPoolHead(scope: Scope, maxima: Tensor, width: number): Tensor {
  return linear(scope, 'vector', layerNorm(maxima), width, { hasRelu: true });
}
