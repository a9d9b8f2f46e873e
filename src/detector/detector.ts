import { writeFile } from 'node:fs/promises';
import { type CreateGraphsOptions, createGraphsWithDefaults } from '../extract/create-graphs.ts';
import { checkGraphSet, GraphSet } from '../extract/graph-set.ts';
import { type GraphSource, GraphStream, iterateOpenBatches } from '../extract/graph-stream.ts';
import { throwIfRejected } from '../extract/rejects.ts';
import { checkNoSelection, findSelectionOption } from '../extract/selection.ts';
import type { AttemptsByTarget } from '../investigate/all-asset-attempts.ts';
import { getActivityMode } from '../methods/core/activity-mode.ts';
import { Calibration } from '../methods/core/calibration.ts';
import {
  isMonitorable,
  isOnnxExporter,
  isVectorProvider,
  type OnnxExporter,
  type OnnxInput,
  type Vectorizer,
} from '../methods/core/capabilities.ts';
import type { Classifier, Method } from '../methods/core/method.ts';
import type { DeviceOptions } from '../methods/neural/options.ts';
import { createMethod } from '../methods/registry.ts';
import { getPrefilterOverrides, type PrefilterOptions } from '../methods/rules/prefilter.ts';
import type { Transactions } from '../read/ledger/memory/transactions.ts';
import type { ActivityMode } from '../read/ledger/options.ts';
import type { Handle } from '../runtime/addon/index.ts';
import { writeAtomically } from '../runtime/atomic-file.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions } from '../runtime/task.ts';
import { TsgnError } from '../util/errors.ts';
import { citeOption, msg } from '../util/message.ts';
import {
  checkOpenUnitInterval,
  createArgumentError,
  createOptionError,
} from '../util/validation.ts';
import { computeModelDigest, type Model, writeModel } from './model-file.ts';
import { computeModelId } from './model-id.ts';
import { type Pipeline, scoreGraphBatches, scoreGraphs } from './score-graphs.ts';
import { getScoringDefaults, openForScoring } from './scoring-input.ts';
import { createVerdictPolicy, type VerdictOptions, type VerdictPolicy } from './verdict-policy.ts';
import { type Verdict, VerdictFactory } from './verdicts.ts';

/** The options that select accounts apply only to transactions, not to extracted graphs. */
export interface ScoreOptions extends CreateGraphsOptions, VerdictOptions {}

/** The part of a ledger that an account's graph includes. */
export interface Extent {
  form: 'star' | 'net';
  hops: 1 | 2;
  hubCap?: number;
}

/** A pipeline from graphs to vectors. */
export interface Embedder {
  method: Method;
  vectors: Vectorizer;
  /** Returns the settings that determine the vectors, which a resumed job must match. */
  getIdentity(): object;
}

const isGraphSource = (input: unknown) => input instanceof GraphSet || input instanceof GraphStream;

/** @internal */
export const createUncalibratedError = ({ settings }: Method, falseAlarmRate: number) =>
  createArgumentError(
    msg`${citeOption('falseAlarmRate')} needs a calibrated model, such as flow, received a ${settings.method} model.`,
    { option: 'falseAlarmRate', received: falseAlarmRate },
  );

/** A trained model that scores accounts. `release` or `using` frees its native resources. */
export class Detector implements Disposable {
  readonly #model: Model;
  readonly #method: Method;
  readonly #classifier: Classifier;
  readonly #calibration: Calibration | undefined;
  #id: string | undefined;
  #isReleased = false;
  /** One reference for the detector until `release`, and one for each call in progress. */
  #referenceCount = 1;

  /** @internal */
  constructor(model: Model, options: DeviceOptions & PrefilterOptions) {
    const { device, onDevice, maxNodes } = options;
    this.#model = model;
    this.#method = createMethod({
      ...model.settings,
      ...getPrefilterOverrides(options),
      device,
      onDevice,
      maxNodes,
    });
    this.#calibration = Calibration.restore(model.arrays);
    this.#classifier = this.#method.restore(model.arrays);
  }

  /** Identifies the model in verdicts: 12 hexadecimal digits of a digest of its settings and parameters. */
  get id(): string {
    this.#id ??= computeModelId(this.#model);
    return this.#id;
  }

  /** The extent of the training graphs, as options for `readGraphs` and `streamGraphs`. */
  get extent(): Extent {
    this.#throwIfReleased();
    const { form, hubCap } = this.#model;
    if (form !== 'two-hops') return { form, hops: 1 };
    return { form: 'star', hops: 2, ...(hubCap !== undefined && { hubCap }) };
  }

  /** Returns the model's `extent`, overridden by the values that `options` sets. */
  resolveExtent(options: Partial<Extent>): Extent {
    const { extent } = this;
    const { form = extent.form, hops = extent.hops } = options;
    return { form, hops, hubCap: options.hubCap ?? (hops === 2 ? extent.hubCap : undefined) };
  }

  /**
   * Returns the score above which an account is flagged, by default the model's stored threshold.
   * Ether-only inputs and partial histories may have other thresholds, which their verdicts state.
   */
  threshold(falseAlarmRate?: number): number {
    this.#throwIfReleased();
    if (falseAlarmRate === undefined) return this.#model.threshold;
    if (!this.#calibration) throw createUncalibratedError(this.#method, falseAlarmRate);
    return this.#calibration.getThreshold(checkOpenUnitInterval('falseAlarmRate', falseAlarmRate));
  }

  /** Returns one verdict for each account. */
  async score(input: Transactions | GraphSource, options: ScoreOptions = {}): Promise<Verdict[]> {
    checkOptionNames(options);
    if (isGraphSource(input)) {
      const batches: Verdict[][] = [];
      for await (const verdicts of this.scoreBatches(input, options)) batches.push(verdicts);
      return batches.flat();
    }
    using _ = this.retain();
    const policy = this.createPolicy(options);
    using graphs = await createGraphsWithDefaults(
      input,
      { ...options, ...(findSelectionOption(options) && this.resolveExtent(options)) },
      getScoringDefaults(this, policy),
    );
    return await scoreGraphs(this.createPipeline(policy), graphs, policy.reasonScope, options);
  }

  /** Yields the verdicts of `score` one batch at a time, for more accounts than fit in memory. */
  async *scoreBatches(
    input: Transactions | GraphSource,
    options: ScoreOptions = {},
  ): AsyncGenerator<Verdict[]> {
    checkOptionNames(options);
    if (!isGraphSource(input)) {
      yield await this.score(input, options);
      return;
    }
    using _ = this.retain();
    const policy = this.createPolicy(options);
    checkNoSelection(options);
    await using opened = await openForScoring(input, this, policy, options);
    const pipeline = { ...this.createPipeline(policy), attemptsByTarget: opened.attemptsByTarget };
    const batches = iterateOpenBatches(opened, options);
    yield* scoreGraphBatches(pipeline, batches, policy.reasonScope, options);
  }

  /** Writes a versioned model file. */
  async save(path: string, options: { overwrite?: boolean } = {}): Promise<void> {
    checkOptionNames(options);
    this.#throwIfReleased();
    await writeModel(path, this.#model, options.overwrite === true);
  }

  /** Writes a neural network model as a standard ONNX file. */
  async exportOnnx(path: string, options: { overwrite?: boolean } = {}): Promise<void> {
    checkOptionNames(options);
    this.#throwIfReleased();
    const { overwrite = false } = options;
    const bytes = await this.#getOnnxExporter().encodeOnnxModel();
    await writeAtomically(path, overwrite, (tempPath) => writeFile(tempPath, bytes));
  }

  /** Returns the inputs of the file that `exportOnnx` writes, by name, with `graphs` as one batch. */
  async onnxInputs(
    graphs: GraphSet,
    options: CallOptions = {},
  ): Promise<Record<string, OnnxInput>> {
    checkGraphSet(graphs);
    using _ = this.retain();
    const exporter = this.#getOnnxExporter();
    const { items, rejects } = await this.#method.describe(graphs, options);
    throwIfRejected(rejects);
    return await exporter.createOnnxInputs(items, options);
  }

  /**
   * Frees the model's trees, token vectors and idle network sessions, after the calls in progress
   * have finished. Any later use throws RELEASED, also from a scorer or a monitor.
   */
  release(): void {
    if (this.#isReleased) return;
    this.#isReleased = true;
    this.#dropReference();
  }

  [Symbol.dispose](): void {
    this.release();
  }

  /** @internal The asset that the model was trained on. */
  get asset(): string {
    return this.#model.asset;
  }

  /** @internal Whether the model reads the accounts' activity besides their graphs. */
  get activityMode(): ActivityMode {
    return getActivityMode(this.#method.settings);
  }

  /** @internal */
  get settings(): Method['settings'] {
    return this.#method.settings;
  }

  /** @internal Keeps the native resources alive until the result is disposed. */
  retain(): Disposable {
    this.#throwIfReleased();
    this.#referenceCount++;
    return { [Symbol.dispose]: () => this.#dropReference() };
  }

  /** @internal Unless the caller holds `retain`, its calls may throw RELEASED after `release`. */
  get embedder(): Embedder {
    this.#throwIfReleased();
    const method = this.#method;
    const provider = isVectorProvider(this.#classifier) ? this.#classifier : method;
    if (!isVectorProvider(provider)) {
      throw createArgumentError(`A ${method.settings.method} model gives no vectors.`, {
        option: 'model',
      });
    }
    const getIdentity = () => ({ model: computeModelDigest(this.#model) });
    return { method, vectors: provider.vectors, getIdentity };
  }

  /** @internal Validates `options`. `threshold` replaces the thresholds of all calibration groups. */
  createPolicy(options: VerdictOptions, threshold?: number): VerdictPolicy {
    const { falseAlarmRate } = options;
    const uniform = threshold ?? this.threshold(falseAlarmRate);
    const calibrated =
      threshold === undefined
        ? this.#calibration?.getGroupThresholds(this.#model.threshold, falseAlarmRate)
        : undefined;
    const thresholds = calibrated ?? { default: uniform, etherOnly: uniform, partial: uniform };
    return createVerdictPolicy(thresholds, options);
  }

  /** @internal The parts of the model that a monitor runs. */
  get monitorParts(): { trees: Handle<'trees'>; calibration: Calibration } {
    this.#throwIfReleased();
    const [classifier, calibration] = [this.#classifier, this.#calibration];
    if (isMonitorable(classifier) && calibration && this.#model.asset === 'ETH')
      return { trees: classifier.treesHandle, calibration };
    throw createArgumentError(
      'A monitor needs a flow model that was trained on ether, with no prefilter.',
      { option: 'detector' },
    );
  }

  /** @internal Returns a verdict for each graph and each reject of `graphs`. */
  async scoreGraphs(
    graphs: GraphSet,
    policy: VerdictPolicy,
    options: CallOptions,
    attemptsByTarget?: AttemptsByTarget,
  ): Promise<Verdict[]> {
    using _ = this.retain();
    const pipeline = { ...this.createPipeline(policy), attemptsByTarget };
    return await scoreGraphs(pipeline, graphs, policy.reasonScope, options);
  }

  /** @internal Its caller must `retain`. */
  createPipeline(policy: VerdictPolicy): Pipeline {
    const source = { model: this.#model, modelId: this.id, calibration: this.#calibration };
    const factory = new VerdictFactory(source, policy);
    return { method: this.#method, classifier: this.#classifier, factory };
  }

  #throwIfReleased(): void {
    if (this.#isReleased) throw new TsgnError('RELEASED', 'The detector has been released.');
  }

  #dropReference(): void {
    if (--this.#referenceCount === 0) this.#classifier[Symbol.dispose]();
  }

  #getOnnxExporter(): OnnxExporter {
    if (isOnnxExporter(this.#classifier)) return this.#classifier;
    throw createArgumentError(
      `A ${this.#method.settings.method} model has no ONNX form. Only a neural network without a prefilter can be exported.`,
    );
  }
}

/** @internal */
export function checkDetector(detector: unknown, option = 'detector'): void {
  if (!(detector instanceof Detector))
    throw createOptionError(option, 'the awaited result of train or loadDetector', detector);
}
