// This thread's open networks. Weights are inputs, so all models of an architecture share one.

import { isDeepStrictEqual } from 'node:util';
import type { ParameterLayout } from '../../autodiff/parameters.ts';
import { type Lowering, lowerings } from '../../autodiff/tensor.ts';
import { addon, type Handle } from '../../runtime/addon/index.ts';
import { releaseOnPool, runTask } from '../../runtime/task.ts';
import { checkChoice } from '../../util/validation.ts';
import type { ProgramRequest } from './compiler/programs.ts';
import { runCompiler } from './compiler-thread.ts';
import { type ChosenDevice, explainDeviceError, toNativeDevice } from './devices.ts';
import { getNetworkDefinition } from './models/registry.ts';
import type { Architecture } from './settings.ts';

export interface OpenNetwork extends ParameterLayout {
  handle: Handle<'network'>;
}

export type NetworkRequest = Omit<ProgramRequest, 'lowering'> & { device: ChosenDevice };

interface Entry {
  architecture: Architecture;
  network: Promise<OpenNetwork>;
  userCount: number;
  timer?: NodeJS.Timeout;
}

/** An idle network is closed after this timeout, or when `maxIdleCount` newer ones are idle. */
const idleTimeoutMs = 30_000;
const maxIdleCount = 8;

/** In least-recently-used order. */
const entries = new Map<string, Entry>();

function chooseLowering({ device, purpose }: NetworkRequest): Lowering {
  if (device !== 'cpu') return device === 'webgpu' ? 'portable' : 'cuda';
  // For testing the other lowerings without their devices.
  const override = purpose === 'ranking' ? undefined : process.env.TSGN_CPU_LOWERING;
  return checkChoice('TSGN_CPU_LOWERING', override ?? 'cpu', lowerings);
}

function getKey(request: NetworkRequest): string {
  const { architecture, purpose, device } = request;
  return JSON.stringify([architecture, purpose, device, chooseLowering(request)]);
}

async function openNetwork(request: NetworkRequest): Promise<OpenNetwork> {
  const { architecture, purpose, device } = request;
  const lowering = chooseLowering(request);
  const native = toNativeDevice(device);
  const compiled = await runCompiler('compileNetwork', { architecture, lowering, purpose });
  const options = {
    ...compiled,
    minShardRows:
      device === 'webgpu' ? 2 ** 14 : getNetworkDefinition(architecture).costs.minShardRows,
    padsBatches: lowering === 'cuda',
  };
  try {
    const handle = await runTask('learn', {}, (task) => addon.openNetwork(task, native, options));
    return { handle, parameters: compiled.parameters, weightCount: compiled.weightCount };
  } catch (error) {
    throw explainDeviceError(device, error);
  }
}

function closeEntry(key: string, entry: Entry): void {
  clearTimeout(entry.timer);
  if (entries.get(key) === entry) entries.delete(key);
  entry.network.then(({ handle }) => releaseOnPool(handle)).catch(() => {});
}

/** Closes the sessions of `architecture` that no call is using. Another model would reopen them. */
export function closeIdleNetworks(architecture: Architecture): void {
  for (const [key, entry] of entries) {
    if (entry.userCount === 0 && isDeepStrictEqual(entry.architecture, architecture))
      closeEntry(key, entry);
  }
}

export const isNetworkOpen = (request: NetworkRequest) => entries.has(getKey(request));

function releaseEntry(key: string, entry: Entry): void {
  if (--entry.userCount > 0 || entries.get(key) !== entry) return;
  entry.timer = setTimeout(closeEntry, idleTimeoutMs, key, entry).unref();
  const idle = [...entries].filter(([, { userCount }]) => userCount === 0);
  for (const [idleKey, idleEntry] of idle.slice(0, -maxIdleCount)) closeEntry(idleKey, idleEntry);
}

/** Starts opening a network unless it is open. It stays open until the result is disposed. */
export function acquireNetwork(request: NetworkRequest): Disposable & Pick<Entry, 'network'> {
  const key = getKey(request);
  const entry = entries.getOrInsertComputed(key, () => {
    const network = openNetwork(request);
    // A failure is not cached, so that the next call retries.
    network.catch(() => entries.get(key)?.network === network && entries.delete(key));
    return { architecture: request.architecture, network, userCount: 0 };
  });
  entries.delete(key);
  entries.set(key, entry);
  clearTimeout(entry.timer);
  entry.userCount++;
  return { network: entry.network, [Symbol.dispose]: () => releaseEntry(key, entry) };
}
