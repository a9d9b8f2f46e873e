import { checkDetector, type Detector } from '../detector/detector.ts';
import { loadDetector } from '../detector/load-detector.ts';
import type { Verdict } from '../detector/verdicts.ts';
import { type GraphSource, iterateBatches } from '../extract/graph-stream.ts';
import { defaultFalseAlarmRate } from '../methods/core/calibration.ts';
import type { LearnOptions } from '../methods/core/examples.ts';
import { emitSkipWarnings, selectByLabel } from '../methods/core/labelled-graphs.ts';
import type { DeviceOptions } from '../methods/neural/options.ts';
import type { PrefilterOptions } from '../methods/rules/prefilter.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { compareText, getElement } from '../util/collections.ts';
import { TsgnError } from '../util/errors.ts';
import { pluralize } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { checkOpenUnitInterval, checkSeed, createOptionError } from '../util/validation.ts';
import { emitWarning, TsgnWarning } from '../util/warnings.ts';
import { type LabelledVerdict, type ModelMetrics, measureModels } from './model-metrics.ts';

export interface CompareModelsOptions extends LearnOptions, DeviceOptions, PrefilterOptions {
  /** Detectors, paths of model files, or `'bundled'`. The others are compared with the first. */
  models: readonly (Detector | string)[];
  /** Sets each model's thresholds as in `score`, and the rate of `recallAtFalseAlarmRate`. */
  falseAlarmRate?: number;
  /** Receives each model's verdicts, in the order of `models`. */
  onVerdicts?: (verdicts: LabelledVerdict[]) => void;
}

export interface ComparedModel extends ModelMetrics {
  /** The element of `models` if it is a string, else the detector's `id`. */
  name: string;
  /** The detector's `id`. */
  model: string;
}

export interface ModelComparison {
  graphs: number;
  phishing: number;
  /** The rate of `recallAtFalseAlarmRate`. */
  falseAlarmRate: number;
  seed: number;
  models: ComparedModel[];
}

/** A function is called once for each distinct `extent` among the models. */
type ComparisonSource = GraphSource | ((detector: Detector) => GraphSource);

const bundledModelName = 'bundled';

async function openDetectors(options: CompareModelsOptions, resources: DisposableStack) {
  const { models } = options;
  const isList: boolean = Array.isArray(models);
  if (!isList || models.length === 0)
    throw createOptionError('models', 'a non-empty array of detectors or paths', models);
  const detectors: Detector[] = [];
  for (const model of models) {
    if (typeof model === 'string') {
      const path = model === bundledModelName ? undefined : model;
      detectors.push(resources.use(await loadDetector(path, options)));
    } else {
      checkDetector(model, 'models');
      resources.use(model.retain());
      detectors.push(model);
    }
  }
  return detectors;
}

const toLabelledVerdict = (
  graph: string,
  label: 0 | 1,
  { address, score, status }: Verdict,
): LabelledVerdict => ({ graph, address, label, score, status });

/** Appends each detector's verdicts on the labelled graphs of `source` to its list. */
async function collectVerdicts(
  source: GraphSource,
  verdictsByDetector: readonly (readonly [Detector, LabelledVerdict[]])[],
  options: CompareModelsOptions,
): Promise<void> {
  const { signal, threads, onProgress, falseAlarmRate } = options;
  const scoreOptions = { signal, threads, onProgress, falseAlarmRate, reasons: 'none' } as const;
  // The activity also selects accounts without ether transfers, whichever models are compared.
  for await (const graphs of iterateBatches(source, { ...options, activity: true })) {
    emitSkipWarnings(graphs.rejects, options);
    using labelled = selectByLabel(graphs, [0, 1]);
    for (const [detector, verdicts] of verdictsByDetector) {
      for (const [index, verdict] of (await detector.score(labelled, scoreOptions)).entries()) {
        const { name, label = 0 } = getElement(labelled.graphs, index);
        verdicts.push(toLabelledVerdict(name, label, verdict));
      }
    }
  }
}

/** Keeps the graphs that every list has, in an order that does not depend on that of the inputs. */
function alignVerdicts(lists: LabelledVerdict[][], options: LearnOptions): LabelledVerdict[][] {
  const nameSets = lists.map((verdicts) => new Set(verdicts.map(({ graph }) => graph)));
  const shared = nameSets.reduce((a, b) => a.intersection(b));
  const omittedCount = nameSets.reduce((a, b) => a.union(b)).size - shared.size;
  if (omittedCount > 0) {
    const message = `Skipped ${pluralize(omittedCount, 'graph')} that could not be read for every model.`;
    emitWarning(options, new TsgnWarning('ACCOUNTS_MISSING', message, { received: omittedCount }));
  }
  if (shared.size === 0) {
    throw new TsgnError(
      'INVALID_INPUT',
      msg`${citeOption('labels')} must include at least one graph of the inputs.`,
      { option: 'labels', expected: 'at least one labelled graph', received: 0 },
    );
  }
  return lists.map((verdicts) =>
    verdicts
      .filter(({ graph }) => shared.has(graph))
      .toSorted((a, b) => compareText(a.address, b.address) || compareText(a.graph, b.graph)),
  );
}

/**
 * Measures trained models on the labelled graphs of `source`, each at its own thresholds. Nothing is
 * fitted. An account without a score counts as not flagged.
 */
export async function compareModels(
  source: ComparisonSource,
  options: CompareModelsOptions,
): Promise<ModelComparison> {
  checkOptionNames(options);
  const falseAlarmRate = checkOpenUnitInterval(
    'falseAlarmRate',
    options.falseAlarmRate ?? defaultFalseAlarmRate,
  );
  const seed = checkSeed(options.seed);
  using resources = new DisposableStack();
  const detectors = await openDetectors(options, resources);
  // An unsupported rate fails here, before any input is read.
  for (const detector of detectors) detector.threshold(options.falseAlarmRate);

  const entries = detectors.map((detector): [Detector, LabelledVerdict[]] => [detector, []]);
  const groups = Map.groupBy(entries, ([{ extent }]) =>
    typeof source === 'function' ? JSON.stringify(extent) : '',
  );
  for (const group of groups.values()) {
    const [detector] = getElement(group, 0);
    await collectVerdicts(typeof source === 'function' ? source(detector) : source, group, options);
  }
  const verdictLists = alignVerdicts(
    entries.map(([, verdicts]) => verdicts),
    options,
  );
  const metrics = await measureModels(verdictLists, falseAlarmRate, seed, options);
  for (const verdicts of verdictLists) options.onVerdicts?.(verdicts);
  const accounts = getElement(verdictLists, 0);
  return {
    graphs: accounts.length,
    phishing: accounts.filter(({ label }) => label === 1).length,
    falseAlarmRate,
    seed,
    models: options.models.map((model, index) => {
      const { id } = getElement(detectors, index);
      const name = typeof model === 'string' ? model : id;
      return Object.assign({ name, model: id }, getElement(metrics, index));
    }),
  };
}
