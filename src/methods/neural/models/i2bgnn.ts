// I2BGNN (Shen et al., 2021), a baseline of TEGDetector's paper. It reads a graph as one slice.

import { defineSlicedNetwork, widthOption } from './definition.ts';
import { applyGcnLayer, applyMaxPoolHead } from './gcn-layers.ts';

export const i2bgnn = defineSlicedNetwork(
  {
    name: 'i2bgnn',
    options: { width: { ...widthOption, default: 32 } },
    costs: {
      core: { step: 250, trainingRow: 0.37, inferenceRow: 0.15 },
      cuda: { step: 400, trainingRow: 0.025, inferenceRow: 0.015 },
      minShardRows: 512,
    },
  },
  (scope, batch, { width }) => {
    const first = applyGcnLayer(scope, 'gcn.0', batch, batch.embed(scope, width), width);
    const second = applyGcnLayer(scope, 'gcn.1', batch, first, width);
    return { vectors: applyMaxPoolHead(scope, batch.maxByPeriod(second), width) };
  },
);
