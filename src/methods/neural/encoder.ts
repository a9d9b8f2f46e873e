import { joinWeights } from '../../autodiff/parameters.ts';
import { countFixedElements } from '../../autodiff/tensor.ts';
import { createModelMismatchError, type ModelArrays } from '../../estimators/model-arrays.ts';
import { addon, type Matrix, type TensorSpec } from '../../runtime/addon/index.ts';
import { type CallOptions, getThreadCount, runTask, scaleProgress } from '../../runtime/task.ts';
import { getElement, sum } from '../../util/collections.ts';
import type { OnnxInput, Ranking } from '../core/capabilities.ts';
import { joinColumns } from '../core/join-columns.ts';
import { createClassWeights } from './class-weights.ts';
import { runCompiler } from './compiler-thread.ts';
import type { ChosenDevice } from './devices.ts';
import { fitNetworks, type NetworkPlan } from './fit-networks.ts';
import { getVectorWidth } from './models/registry.ts';
import { acquireNetwork } from './network-cache.ts';
import { createDataset, measureWorkloads, type PackedItem } from './packed-items.ts';
import type { TrainedNetwork } from './settings.ts';

function toOnnxInput({ type, shape }: TensorSpec, data: OnnxInput['data']): OnnxInput {
  const fixedCount = countFixedElements(shape);
  return { type, data, dims: shape.map((size) => Number(size) || data.length / fixedCount) };
}

/** One trained network for each variant of an item. */
export class Encoder {
  readonly networks: TrainedNetwork[];
  readonly #plan: NetworkPlan;
  readonly #exportInputs: TensorSpec[][] = [];

  private constructor(plan: NetworkPlan, networks: TrainedNetwork[]) {
    this.#plan = plan;
    this.networks = networks;
  }

  static async fit(
    plan: NetworkPlan,
    items: readonly PackedItem[],
    labels: Uint8Array,
    seed: number,
    callOptions: CallOptions,
  ): Promise<Encoder> {
    return new Encoder(plan, await fitNetworks(plan, items, labels, seed, callOptions));
  }

  static restore(plan: NetworkPlan, arrays: ModelArrays): Encoder {
    const networks = plan.architectures.map((architecture) => {
      const prefix = `${architecture.variant}/`;
      const weights: TrainedNetwork['weights'] = {};
      for (const [name, values] of Object.entries(arrays)) {
        if (name.startsWith(prefix) && values instanceof Float32Array)
          weights[name.slice(prefix.length)] = values;
      }
      const seed = arrays.seed instanceof Uint32Array ? arrays.seed[0] : undefined;
      if (seed === undefined)
        throw createModelMismatchError('seed', 'a Uint32Array of length 1', arrays.seed);
      if (Object.keys(weights).length === 0)
        throw createModelMismatchError(
          `${prefix}*`,
          'a Float32Array for each parameter',
          undefined,
        );
      return { architecture, weights, seed };
    });
    return new Encoder(plan, networks);
  }

  get arrays(): ModelArrays {
    const entries = this.networks.flatMap(({ architecture, weights }) =>
      Object.entries(weights).map(
        ([name, values]) => [`${architecture.variant}/${name}`, values] as const,
      ),
    );
    return {
      ...Object.fromEntries(entries),
      seed: Uint32Array.of(getElement(this.networks, 0).seed),
    };
  }

  get width(): number {
    return sum(this.#plan.architectures.map(getVectorWidth));
  }

  /** Returns the networks' concatenated vectors. */
  async computeVectors(items: readonly PackedItem[], callOptions: CallOptions): Promise<Matrix> {
    const outputs = await this.#runNetworks(items, callOptions);
    return joinColumns(
      outputs.map(([vectors]) => vectors),
      this.width / outputs.length,
    );
  }

  /** Returns the last network's scores, and the contributions to them if it has that output. */
  async computeScores(
    items: readonly PackedItem[],
    callOptions: CallOptions,
  ): Promise<{ scores: Float64Array; contributions: Float32Array }> {
    const outputs = await this.#runNetworks(items, callOptions);
    const [, logProbabilities, contributions = new Float32Array()] = getElement(
      outputs,
      outputs.length - 1,
    );
    const scores = new Float64Array(items.length);
    for (let row = 0; row < scores.length; row++)
      scores[row] = Math.exp(logProbabilities[2 * row + 1] ?? NaN);
    return { scores, contributions };
  }

  /** Ranks absent links with the first network, which must read slices. Runs on the CPU. */
  async rankLinks(
    items: readonly PackedItem[],
    labels: Uint8Array,
    request: { count: number; ranking: Ranking },
    callOptions: CallOptions,
  ): Promise<Uint32Array[]> {
    const trained = getElement(this.networks, 0);
    using lease = acquireNetwork({
      architecture: trained.architecture,
      device: 'cpu',
      purpose: 'ranking',
    });
    using dataset = await createDataset(items, 0, trained, callOptions);
    const network = await lease.network;
    const weights = joinWeights(network, trained.weights);
    // The loss rises with the logit of the other class.
    const classWeights = createClassWeights(labels, -1, 1);
    return await runTask('learn', callOptions, (task) =>
      addon.rankLinks(task, network.handle, dataset.handle, { ...request, weights, classWeights }),
    );
  }

  async createOnnxInputs(
    items: readonly PackedItem[],
    callOptions: CallOptions,
  ): Promise<Record<string, OnnxInput>> {
    const inputs: Record<string, OnnxInput> = {};
    for (const [index, trained] of this.networks.entries()) {
      const specs = (this.#exportInputs[index] ??= await runCompiler(
        'listExportInputs',
        trained.architecture,
      ));
      using dataset = await createDataset(items, index, trained, callOptions);
      const arrays = await runTask('learn', callOptions, (task) =>
        addon.collateDataset(task, dataset.handle, specs),
      );
      for (const [specIndex, spec] of specs.entries())
        inputs[spec.name] = toOnnxInput(spec, getElement(arrays, specIndex));
    }
    return inputs;
  }

  async #runNetworks(items: readonly PackedItem[], callOptions: CallOptions) {
    const { architectures, devices } = this.#plan;
    const device = await devices.choose(
      () => measureWorkloads(architectures, items),
      getThreadCount(callOptions),
    );
    const outputs = [];
    for (const index of architectures.keys()) {
      const stepOptions = scaleProgress(callOptions, index, architectures.length);
      outputs.push(await this.#runInference(items, index, device, stepOptions));
    }
    return outputs;
  }

  async #runInference(
    items: readonly PackedItem[],
    index: number,
    device: ChosenDevice,
    callOptions: CallOptions,
  ) {
    const trained = getElement(this.networks, index);
    using lease = acquireNetwork({
      architecture: trained.architecture,
      device,
      purpose: 'inference',
    });
    using dataset = await createDataset(items, index, trained, callOptions);
    const network = await lease.network;
    const weights = joinWeights(network, trained.weights);
    return await runTask('learn', callOptions, (task) =>
      addon.runInference(task, network.handle, dataset.handle, weights),
    );
  }
}
