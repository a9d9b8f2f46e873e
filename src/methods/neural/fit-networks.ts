// Fits the networks of one model concurrently.

import { generateStratifiedSplits } from '../../estimators/splits.ts';
import {
  type CallOptions,
  getThreadCount,
  reportProgressUntil,
  throwIfAborted,
} from '../../runtime/task.ts';
import { getElement } from '../../util/collections.ts';
import { mapConcurrently } from '../../util/concurrency.ts';
import type { DeviceChooser } from './device-choice.ts';
import { type ChosenDevice, getProvider } from './devices.ts';
import { type FitJob, fitNetwork } from './fit.ts';
import { acquireNetwork } from './network-cache.ts';
import { createDataset, measureWorkloads, type PackedItem } from './packed-items.ts';
import type { Architecture, Schedule, TrainedNetwork } from './settings.ts';

export interface NetworkPlan {
  /** In the order of an item's variants. */
  architectures: Architecture[];
  schedule: Schedule;
  devices: DeviceChooser;
}

const validationFraction = 0.1;

type SharedSettings = Pick<
  FitJob,
  'labels' | 'trainingCount' | 'schedule' | 'seed' | 'getCallOptions' | 'finishEpochs'
>;

/** The first `shared.trainingCount` of `items` are for training, and the rest for validation. */
async function fitVariant(
  architecture: Architecture,
  variantIndex: number,
  device: ChosenDevice,
  items: readonly PackedItem[],
  shared: SharedSettings,
): Promise<TrainedNetwork> {
  const identity = { architecture, seed: shared.seed };
  const callOptions = shared.getCallOptions();
  using training = acquireNetwork({ architecture, device, purpose: 'training' });
  using inference = acquireNetwork({ architecture, device, purpose: 'inference' });
  const validationItems = items.slice(shared.trainingCount);
  using allGraphs = await createDataset(items, variantIndex, identity, callOptions);
  using validation = await createDataset(validationItems, variantIndex, identity, callOptions);
  const weights = await fitNetwork({
    ...shared,
    training: await training.network,
    inference: await inference.network,
    allGraphs: allGraphs.handle,
    validationGraphs: validation.handle,
    continuesOnAllGraphs: architecture.variant === 'teg',
  });
  return { ...identity, weights };
}

/** Fits a network for each architecture. Progress is reported in epochs. */
export async function fitNetworks(
  { architectures, schedule, devices }: NetworkPlan,
  items: readonly PackedItem[],
  labels: Uint8Array,
  seed: number,
  callOptions: CallOptions,
): Promise<TrainedNetwork[]> {
  const examples = items.map((item, row) => ({ ...item, label: getElement(labels, row) }));
  const { train, test } = getElement(
    [...generateStratifiedSplits(examples, 1 - validationFraction, 1, seed)],
    0,
  );
  const orderedExamples = [...train, ...test];
  const threadCount = getThreadCount(callOptions);
  const device = await devices.choose(
    () => measureWorkloads(architectures, items, schedule),
    threadCount,
  );

  // A failure of one network, or of `onProgress`, stops the others.
  const abortController = new AbortController();
  const signal = AbortSignal.any([
    abortController.signal,
    callOptions.signal ?? abortController.signal,
  ]);
  let [activeCount, done] = [0, 0];
  const shared: SharedSettings = {
    labels: Uint8Array.from(orderedExamples, ({ label }) => label),
    trainingCount: train.length,
    schedule,
    seed: seed % 2 ** 32,
    getCallOptions: () => ({ signal, threads: Math.max(1, Math.floor(threadCount / activeCount)) }),
    finishEpochs: (count) => (done += count),
  };
  const concurrency = getProvider(device) === 'cuda' ? architectures.length : threadCount;
  const work = mapConcurrently(architectures.entries(), concurrency, ([index, architecture]) => {
    activeCount++;
    return fitVariant(architecture, index, device, orderedExamples, shared).finally(
      () => activeCount--,
    );
  });
  const { onProgress } = callOptions;
  const total = architectures.length * schedule.epochs;
  const report = onProgress && (() => onProgress({ stage: 'learn', done, total }));
  try {
    const networks = await reportProgressUntil(work, report, () => abortController.abort());
    report?.();
    return networks;
  } finally {
    abortController.abort();
    throwIfAborted(callOptions);
  }
}
