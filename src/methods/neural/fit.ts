// The training schedule of one network. The core runs its epochs.

import { getStepSize } from '../../autodiff/adam-schedule.ts';
import { drawInitialVector, splitVector, type Weights } from '../../autodiff/parameters.ts';
import { addon, type Handle } from '../../runtime/addon/index.ts';
import { type CallOptions, runTask } from '../../runtime/task.ts';
import { getElement, sum } from '../../util/collections.ts';
import { citeOption, msg } from '../../util/message.ts';
import { createRandom } from '../../util/random.ts';
import { createArgumentError } from '../../util/validation.ts';
import { createClassWeights } from './class-weights.ts';
import type { OpenNetwork } from './network-cache.ts';
import type { Schedule } from './settings.ts';

export interface FitJob {
  training: OpenNetwork;
  inference: OpenNetwork;
  /** The training graphs, and then the validation graphs. */
  allGraphs: Handle<'dataset'>;
  validationGraphs: Handle<'dataset'>;
  labels: Uint8Array;
  trainingCount: number;
  schedule: Schedule;
  seed: number;
  /** If true, early stopping is followed by `patience` epochs that include the validation graphs. */
  continuesOnAllGraphs: boolean;
  /** Returns the options for the next call into the core, whose thread count varies. */
  getCallOptions(): CallOptions;
  finishEpochs(count: number): void;
}

/** The target probability of a graph's own class, under label smoothing. */
const softTarget = 0.9;
/** The minimum weight of the newest epoch in the moving average of the weights. */
const minNewFraction = 0.2;

const createTargets = (labels: Uint8Array) =>
  createClassWeights(labels, softTarget, 1 - softTarget);

function computeCrossEntropy(
  labels: Uint8Array,
  getLogProbability: (index: number) => number,
): number {
  const targets = createTargets(labels);
  return (
    -targets.reduce((total, weight, index) => total + weight * getLogProbability(index), 0) /
    labels.length
  );
}

/** Returns the loss of the best constant prediction. */
function computeBaselineLoss(labels: Uint8Array): number {
  const probability = 1 - softTarget + ((2 * softTarget - 1) * sum(labels)) / labels.length;
  return computeCrossEntropy(labels, (index) =>
    Math.log(index % 2 === 1 ? probability : 1 - probability),
  );
}

function updateMovingAverage(
  average: Float32Array,
  values: Float32Array,
  fraction: number,
): Float32Array {
  const updated = new Float32Array(average.length);
  for (let i = 0; i < updated.length; i++)
    updated[i] = (1 - fraction) * (average[i] ?? 0) + fraction * (values[i] ?? 0);
  return updated;
}

/** Shuffles the integers from 0 to `length` - 1 with the inside-out Fisher-Yates algorithm. */
function drawPermutation(length: number, random: () => number): Uint32Array {
  const order = new Uint32Array(length);
  for (let index = 0; index < length; index++) {
    const other = Math.floor(random() * (index + 1));
    order[index] = order[other] ?? 0;
    order[other] = index;
  }
  return order;
}

/**
 * Returns a function that runs one more epoch on the first `graphCount` graphs. Its result is a
 * moving average of the weights over the epochs, which has less variance than one epoch's weights.
 */
function createEpochRunner(
  job: FitJob,
  start: { weights: Float32Array; learningRate: number; graphCount: number },
  random: () => number,
): () => Promise<Float32Array> {
  const { batchSize } = job.schedule;
  const classWeights = createTargets(job.labels);
  let state: Float32Array = new Float32Array(3 * start.weights.length);
  state.set(start.weights);
  let [average, epochCount, stepCount] = [start.weights, 0, 0];
  return async () => {
    const order = drawPermutation(start.graphCount, random);
    const rates = new Float32Array(Math.ceil(order.length / batchSize)).map(() =>
      getStepSize(start.learningRate, ++stepCount),
    );
    const epoch = { order, classWeights, batchSize, rates };
    state = await runTask('learn', job.getCallOptions(), (task) =>
      addon.trainEpoch(task, job.training.handle, job.allGraphs, epoch, state),
    );
    average = updateMovingAverage(average, state, Math.max(minNewFraction, 2 / (++epochCount + 1)));
    job.finishEpochs(1);
    return average;
  };
}

async function trainUntilEarlyStop(
  job: FitJob,
  { epochs, patience, learningRate }: Schedule,
  random: () => number,
) {
  const weights = drawInitialVector(job.training, random);
  const runEpoch = createEpochRunner(
    job,
    { weights, learningRate, graphCount: job.trainingCount },
    random,
  );
  const labels = job.labels.subarray(job.trainingCount);
  let best = { weights, loss: Infinity, epoch: 0 };
  let epoch = 0;
  while (epoch < Math.min(epochs, best.epoch + patience)) {
    const average = await runEpoch();
    epoch++;
    const [, logProbabilities] = await runTask('learn', job.getCallOptions(), (task) =>
      addon.runInference(task, job.inference.handle, job.validationGraphs, average),
    );
    const loss = computeCrossEntropy(labels, (index) => getElement(logProbabilities, index));
    if (loss < best.loss) best = { weights: average, loss, epoch };
  }
  return { ...best, remainingEpochs: epochs - epoch };
}

export async function fitNetwork(job: FitJob): Promise<Weights> {
  const { schedule, labels } = job;
  const { learningRate, patience } = schedule;
  const random = createRandom(job.seed);
  let best = await trainUntilEarlyStop(job, schedule, random);
  let { remainingEpochs } = best;
  // A loss near the constant baseline means dead ReLUs, so training restarts once at half the rate.
  if (
    remainingEpochs > 0 &&
    best.loss > 0.95 * computeBaselineLoss(labels.subarray(job.trainingCount))
  ) {
    const retrySchedule = { ...schedule, epochs: remainingEpochs, learningRate: learningRate / 2 };
    const retry = await trainUntilEarlyStop(job, retrySchedule, random);
    remainingEpochs = retry.remainingEpochs;
    if (retry.loss < best.loss) best = retry;
  }
  if (best.epoch === 0) {
    throw createArgumentError(
      msg`The training diverged with ${citeOption('learningRate', learningRate)}. Use a lower value.`,
      { option: 'learningRate', received: learningRate },
    );
  }
  let { weights } = best;
  const finalEpochs = job.continuesOnAllGraphs ? Math.min(remainingEpochs, patience) : 0;
  const runEpoch = createEpochRunner(
    job,
    { weights, learningRate, graphCount: labels.length },
    random,
  );
  for (let epoch = 0; epoch < finalEpochs; epoch++) weights = await runEpoch();
  job.finishEpochs(remainingEpochs - finalEpochs);
  return splitVector(job.training, weights);
}
