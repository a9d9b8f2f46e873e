import type { GraphSource } from '../../extract/graph-stream.ts';
import { withNetwork } from '../../extract/network.ts';
import { addon, type NativeWalks } from '../../runtime/addon/index.ts';
import { checkOptionNames } from '../../runtime/option-names.ts';
import { type CallOptions, runTask } from '../../runtime/task.ts';
import { realConstants } from '../../util/constants.ts';
import { checkChoice, checkSeed, createOptionError } from '../../util/validation.ts';
import {
  defineChoiceOption,
  defineIntegerOption,
  defineRealOption,
  resolveOptions,
} from '../core/option-spec.ts';

export const walkMethodNames = ['deepwalk', 'node2vec', 'trans2vec', 'tedge'] as const;
export type WalkMethodName = (typeof walkMethodNames)[number];

export interface WalkOptions {
  /** The number of walks from each address. Default: 10; 20 for `trans2vec`, and 1 for `tedge`. */
  walks?: number;
  /** Addresses in a walk. Default: `deepwalk` 40, `node2vec` 80, `trans2vec` 5, `tedge` 20. */
  walkLength?: number;
  /** For `node2vec`: a step back to the previous address has weight 1 / p. Default: 1. */
  p?: number;
  /** For `node2vec`: a step to a non-neighbor of the previous address has weight 1 / q. Default: 1. */
  q?: number;
  /** For `tedge`: the edge attribute that weights each step. Default: `none`. */
  bias?: 'none' | 'time' | 'amount' | 'both';
  /** The exponent of the amount in `trans2vec`, and of time in `tedge` with `both`. Default: 0.5. */
  alpha?: number;
  /** The seed of every random choice. Default: 0. */
  seed?: number;
}

const biasOptions = {
  p: {
    ...defineRealOption(
      'a step back has weight 1/p',
      realConstants.minWalkBias,
      realConstants.maxWalkBias,
    ),
    default: 1,
  },
  q: {
    ...defineRealOption(
      'a step outward has weight 1/q',
      realConstants.minWalkBias,
      realConstants.maxWalkBias,
    ),
    default: 1,
  },
  alpha: {
    ...defineRealOption('the exponent of the amount in trans2vec, and of time in tedge', 0, 1),
    default: 0.5,
  },
  bias: {
    ...defineChoiceOption('what weights each step', ['none', 'time', 'amount', 'both']),
    default: 'none',
  },
};

const defineLengthOptions = (walks: number, walkLength: number) => ({
  walks: { ...defineIntegerOption('the walks from each address', 1, 1e6), default: walks },
  walkLength: { ...defineIntegerOption('the addresses in a walk', 2, 10_000), default: walkLength },
});

export const walkOptionsByMethod = {
  deepwalk: defineLengthOptions(10, 40),
  node2vec: { ...defineLengthOptions(10, 80), p: biasOptions.p, q: biasOptions.q },
  trans2vec: { ...defineLengthOptions(20, 5), alpha: biasOptions.alpha },
  tedge: { ...defineLengthOptions(1, 20), alpha: biasOptions.alpha, bias: biasOptions.bias },
};

/** Validates the walk options of `method`. The bias options of other walk methods are errors. */
export function resolveWalkSettings(method: WalkMethodName, options: WalkOptions): NativeWalks {
  const specs = walkOptionsByMethod[method];
  for (const name of Object.keys(biasOptions)) {
    const value: unknown = Reflect.get(options, name);
    if (value !== undefined && !(name in specs))
      throw createOptionError(name, `unset for method ${method}`, value);
  }
  const { p, q, alpha, bias } = resolveOptions(biasOptions, options);
  const { walks, walkLength } = resolveOptions(specs, options);
  const powersByBias = {
    none: { amountPower: 0, timePower: 0 },
    time: { amountPower: 0, timePower: 1 },
    amount: { amountPower: 1, timePower: 0 },
    both: { amountPower: 1 - alpha, timePower: alpha },
  };
  return {
    kind: method === 'deepwalk' || method === 'node2vec' ? 'undirected' : method,
    ...(method === 'trans2vec' ? { amountPower: alpha, timePower: 1 - alpha } : powersByBias[bias]),
    p,
    q,
    walks,
    walkLength,
    seed: checkSeed(options.seed),
  };
}

export interface RandomWalksOptions extends WalkOptions, CallOptions {
  method: WalkMethodName;
}

export interface RandomWalks {
  /** The network's addresses, in lexicographic order. */
  addresses: string[];
  /** A row of `walkLength` indices into `addresses` for each walk. -1 pads a walk that ended early. */
  steps: Int32Array;
  walkLength: number;
}

/** Generates the walks that `embed` and `evaluate` train on with the same options. */
export async function randomWalks(
  source: GraphSource,
  options: RandomWalksOptions,
): Promise<RandomWalks> {
  checkOptionNames(options);
  const method = checkChoice('method', options.method, walkMethodNames);
  const settings = resolveWalkSettings(method, options);
  return await withNetwork(source, options, async (_, network) => ({
    steps: await runTask('learn', options, (task) =>
      addon.generateRandomWalks(task, network.handle, settings),
    ),
    addresses: network.addresses(0),
    walkLength: settings.walkLength,
  }));
}
