// Run-time estimates for networks on each device. docs/neural.md gives the method and the hardware
// of the measurements, and `npm run bench -- --only devices` checks the resulting choices.

import { getNetworkDefinition } from './models/registry.ts';
import type { Architecture, Schedule } from './settings.ts';

/** The work that a job requests from one network. */
export interface Workload {
  architecture: Architecture;
  graphCount: number;
  rowCount: number;
  /** Undefined for inference. */
  schedule?: Schedule;
}

/** The extra seconds to load CUDA in a process, and then to open one network on it. */
export const cudaStartupSeconds = { process: 1.6, network: 0.15 };

/** Estimates the seconds of a workload on `threadCount` cores and on a GPU, with its network open. */
export function estimateSeconds(
  { architecture, graphCount, rowCount, schedule }: Workload,
  threadCount: number,
): Record<'cpu' | 'cuda', number> {
  const { costs, options } = getNetworkDefinition(architecture);
  const { core, cuda, minShardRows } = costs;
  // GPU time is linear in the width. CPU time grows faster, because of the matrix products.
  const widthRatio = architecture.width / options.width.default;
  const [cpuRows, cudaRows] = [rowCount * widthRatio ** 1.4, rowCount * widthRatio];
  if (!schedule) {
    const shardCount = Math.min(graphCount, rowCount / (4 * minShardRows));
    const parallelism = Math.min(threadCount, shardCount) ** 0.8;
    return {
      cpu: (1e-6 * cpuRows * core.inferenceRow) / Math.max(1, parallelism),
      cuda: 1e-6 * (cuda.step / 2 + cudaRows * cuda.inferenceRow),
    };
  }
  // Early stopping usually ends training within three times `patience`.
  const epochCount = Math.min(schedule.epochs, 3 * schedule.patience);
  const stepCount = Math.ceil(graphCount / schedule.batchSize);
  const shardCount = Math.min(
    schedule.batchSize,
    2 * Math.sqrt(rowCount / stepCount / minShardRows),
  );
  // Threads synchronize after every step: 16 threads were measured to give a speedup of 4 to 5.
  const parallelism = Math.sqrt(Math.min(threadCount, shardCount));
  return {
    cpu:
      1e-6 *
      epochCount *
      (stepCount * core.step + (cpuRows * core.trainingRow) / Math.max(1, parallelism)),
    cuda: 1e-6 * epochCount * (stepCount * cuda.step + cudaRows * cuda.trainingRow),
  };
}
