// Locates ONNX Runtime, and checks that a device can run a network.

import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { addon, type NativeDevice, packageRoot } from '../../runtime/addon/index.ts';
import { runTask } from '../../runtime/task.ts';
import { getErrorMessage, TsgnError } from '../../util/errors.ts';
import { checkInteger, createOptionError } from '../../util/validation.ts';
import type { Device } from './settings.ts';

export type ChosenDevice = Exclude<Device, 'auto'>;

const isDevice = (value: unknown): value is Device =>
  typeof value === 'string' && /^(auto|cpu|webgpu|cuda(:\d{1,3})?)$/.test(value);

export function checkDeviceName(value: unknown): Device {
  if (isDevice(value)) return value;
  throw createOptionError('device', 'one of auto, cpu, cuda, cuda:N, webgpu', value);
}

export const getProvider = (device: ChosenDevice) =>
  device === 'cpu' || device === 'webgpu' ? device : 'cuda';

const kernelDirectory = join(packageRoot, 'native', 'core', 'tensor', 'cuda');
let libraryPath: string | undefined;

/** Returns the path of onnxruntime-node's shared library, whose C API the core calls. */
function findLibrary(): string {
  try {
    const root = dirname(createRequire(import.meta.url).resolve('onnxruntime-node/package.json'));
    const names: Record<string, string> = {
      win32: 'onnxruntime.dll',
      darwin: 'libonnxruntime.1.dylib',
    };
    const name = names[process.platform] ?? 'libonnxruntime.so.1';
    return join(root, 'bin', 'napi-v6', process.platform, process.arch, name);
  } catch (cause) {
    throw new TsgnError(
      'UNAVAILABLE',
      'This method needs onnxruntime-node, which is not installed. Run: npm install onnxruntime-node@1.31 ' +
        '(with ONNXRUNTIME_NODE_INSTALL=skip in the environment to leave out its CUDA download).',
      { cause },
    );
  }
}

export function toNativeDevice(device: ChosenDevice): NativeDevice {
  const limitMegabytes = process.env.TSGN_CUDA_MEMORY_MB;
  return {
    library: (libraryPath ??= findLibrary()),
    kernelDirectory,
    provider: getProvider(device),
    index: Number(device.split(':')[1] ?? 0),
    memoryLimitBytes: limitMegabytes
      ? 2 ** 20 * checkInteger('TSGN_CUDA_MEMORY_MB', Number(limitMegabytes), 1)
      : undefined,
  };
}

const remedies = {
  cpu: 'Install onnxruntime-node again',
  cuda:
    'It needs Linux on x64, an NVIDIA driver, CUDA 13 with NVRTC, cuDNN 9, and the provider, which ' +
    '`ONNXRUNTIME_NODE_INSTALL=cuda12 node node_modules/onnxruntime-node/script/install` downloads',
  webgpu:
    'Its provider comes with onnxruntime-node; install a GPU driver with Vulkan, Metal or Direct3D 12',
};

/** Adds installation instructions to an UNAVAILABLE error, and returns any other error unchanged. */
export function explainDeviceError(device: ChosenDevice, cause: unknown): unknown {
  if (!(cause instanceof TsgnError && cause.code === 'UNAVAILABLE')) return cause;
  const message = `The device ${device} is not available. ${remedies[getProvider(device)]}. ${getErrorMessage(cause).trim()}`;
  return new TsgnError('UNAVAILABLE', message, { cause, option: 'device', received: device });
}

const loadedDevices = new Set<ChosenDevice>();

export const isDeviceLoaded = (device: ChosenDevice) => loadedDevices.has(device);

/** Rejects with `UNAVAILABLE` if the runtime or the device does not load. */
export async function checkDevice(device: ChosenDevice): Promise<void> {
  if (loadedDevices.has(device)) return;
  const native = toNativeDevice(device);
  await runTask('learn', {}, (task) => addon.checkDevice(task, native)).catch((error: unknown) => {
    throw explainDeviceError(device, error);
  });
  loadedDevices.add(device);
}
