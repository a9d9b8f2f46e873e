import type { NativeDevice } from '../../runtime/addon/index.ts';
import { sum } from '../../util/collections.ts';
import { getErrorMessage } from '../../util/errors.ts';
import { pluralize } from '../../util/format.ts';
import { cudaStartupSeconds, estimateSeconds, type Workload } from './costs.ts';
import {
  type ChosenDevice,
  checkDevice,
  getProvider,
  isDeviceLoaded,
  toNativeDevice,
} from './devices.ts';
import { isNetworkOpen } from './network-cache.ts';
import type { Device } from './settings.ts';

export type DeviceListener = (device: ChosenDevice, reason?: string) => void;

const formatSeconds = (seconds: number) => `${Number(seconds.toPrecision(2))} s`;

function estimateStartupSeconds(workloads: readonly Workload[]): number {
  const isOpen = ({ architecture, schedule }: Workload) =>
    isNetworkOpen({ architecture, device: 'cuda', purpose: schedule ? 'training' : 'inference' });
  const processSeconds = isDeviceLoaded('cuda') ? 0 : cudaStartupSeconds.process;
  return processSeconds + (workloads.every(isOpen) ? 0 : cudaStartupSeconds.network);
}

/** Resolves the `device` option of one model for each of its jobs. */
export class DeviceChooser {
  readonly #device: Device;
  readonly #onDevice: DeviceListener | undefined;
  #reportedDevice: ChosenDevice | undefined;
  #cudaFailure: string | undefined;
  /** The time that an open GPU would have saved on earlier jobs, such as the batches of a stream. */
  #forgoneSeconds = 0;

  constructor(device: Device, onDevice: DeviceListener | undefined) {
    this.#device = device;
    this.#onDevice = onDevice;
  }

  /** Rejects with `UNAVAILABLE` if ONNX Runtime or a named device does not load. */
  check(): Promise<void> {
    return checkDevice(this.#device === 'auto' ? 'cpu' : this.#device);
  }

  /** Returns the GPU that is expected to run the next job, which gets graphs as they are packed. */
  getUploadDevice(): NativeDevice | undefined {
    const device = this.#device === 'auto' ? this.#reportedDevice : this.#device;
    return device && getProvider(device) === 'cuda' ? toNativeDevice(device) : undefined;
  }

  async choose(getWorkloads: () => Workload[], threadCount: number): Promise<ChosenDevice> {
    const { device, reason } =
      this.#device === 'auto'
        ? await this.#chooseFaster(getWorkloads(), threadCount)
        : { device: this.#device, reason: undefined };
    if (device !== this.#reportedDevice) {
      this.#reportedDevice = device;
      if (reason === undefined) this.#onDevice?.(device);
      else this.#onDevice?.(device, reason);
    }
    return device;
  }

  async #chooseFaster(
    workloads: readonly Workload[],
    threadCount: number,
  ): Promise<{ device: ChosenDevice; reason: string }> {
    // The networks of a model train at once, and share the threads or the GPU.
    const concurrency = workloads.some(({ schedule }) => schedule) ? workloads.length : 1;
    const estimates = workloads.map((workload) =>
      estimateSeconds(workload, Math.max(1, threadCount / concurrency)),
    );
    const cpuSeconds = sum(estimates.map(({ cpu }) => cpu)) / Math.min(concurrency, threadCount);
    const runSeconds = sum(estimates.map(({ cuda }) => cuda)) / concurrency;
    const startupSeconds = estimateStartupSeconds(workloads);
    const reason =
      `about ${formatSeconds(cpuSeconds)} on ${pluralize(threadCount, 'thread')}, ` +
      `and ${formatSeconds(startupSeconds + runSeconds)} on a GPU with its start`;
    const savedSeconds = cpuSeconds - runSeconds;
    if (savedSeconds <= 0 || this.#forgoneSeconds + savedSeconds <= startupSeconds) {
      this.#forgoneSeconds += Math.max(0, savedSeconds);
      return { device: 'cpu', reason };
    }
    this.#cudaFailure ??= await checkDevice('cuda').then(() => undefined, getErrorMessage);
    if (this.#cudaFailure !== undefined) return { device: 'cpu', reason: this.#cudaFailure };
    const isRepeated = savedSeconds <= startupSeconds;
    this.#forgoneSeconds = 0;
    return {
      device: 'cuda',
      reason: isRepeated ? 'the jobs so far would have paid for its start' : reason,
    };
  }
}
