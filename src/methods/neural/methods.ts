import { defineMethod } from '../core/definition.ts';
import { createGraphNetworkMethod, graphNetworkOptions } from './graph-method.ts';
import { networkDefinitions } from './models/registry.ts';
import { createSlicedNetworkMethod, slicedNetworkOptions } from './sliced-method.ts';

/** A method descriptor for each network, with the training options of its kind of input. */
export const networkMethods = networkDefinitions.map((network) =>
  network.input === 'graphs'
    ? defineMethod({
        name: network.name,
        options: { ...network.options, ...graphNetworkOptions },
        learnsVectors: true,
        create: (values, rawOptions) => createGraphNetworkMethod(network, values, rawOptions),
      })
    : defineMethod({
        name: network.name,
        options: { ...network.options, ...slicedNetworkOptions },
        learnsVectors: true,
        create: (values, rawOptions) => createSlicedNetworkMethod(network, values, rawOptions),
      }),
);
