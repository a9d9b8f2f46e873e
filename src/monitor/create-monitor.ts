import { checkDetector, type Detector, type ScoreOptions } from '../detector/detector.ts';
import { loadDetector } from '../detector/load-detector.ts';
import { checkAddresses } from '../extract/selection.ts';
import { parseMemory } from '../read/ledger/options.ts';
import { addon, type Chain } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, createEventLoopYielder, getThreadCount } from '../runtime/task.ts';
import { citeOption, msg } from '../util/message.ts';
import {
  checkOpenUnitInterval,
  createArgumentError,
  createOptionError,
} from '../util/validation.ts';
import { Monitor } from './monitor.ts';
import { readState } from './state-file.ts';

export interface LoadMonitorOptions
  extends CallOptions,
    Pick<ScoreOptions, 'allow' | 'blocklist' | 'evidence'> {
  /** A `flow` model. Default: the bundled model. */
  detector?: Detector;
  /** The fraction of ordinary accounts that ever get an alert. Default: 0.01. */
  falseAlarmRate?: number;
  /** The score above which an account gets an alert. Excludes `falseAlarmRate`. */
  threshold?: number;
  /** The memory budget. Above it, the least recently active accounts are evicted. Default: '1GB'. */
  memory?: number | string;
}

export interface MonitorOptions extends LoadMonitorOptions {
  /** The accounts to monitor. Default: all. */
  addresses?: readonly string[];
  /** Declares that no account has a transaction before the first block, so histories start complete. */
  fromStart?: boolean;
}

const addressesPerCall = 4096;

async function addInBatches(
  addresses: readonly string[],
  options: CallOptions,
  addBatch: (batch: string[]) => void,
): Promise<void> {
  const yieldIfDue = createEventLoopYielder(options);
  for (let begin = 0; begin < addresses.length; begin += addressesPerCall) {
    addBatch(addresses.slice(begin, begin + addressesPerCall));
    await yieldIfDue();
  }
}

/** Validates `options`. Returns the chain's settings, and a function that wraps a chain in a monitor. */
async function prepareMonitor(options: LoadMonitorOptions) {
  checkOptionNames(options);
  const { falseAlarmRate, memory = '1GB', detector = await loadDetector() } = options;
  checkDetector(detector);
  if (falseAlarmRate !== undefined && options.threshold !== undefined)
    throw createArgumentError(
      msg`${citeOption('threshold')} cannot be combined with ${citeOption('falseAlarmRate')}.`,
      { option: 'threshold', received: options.threshold },
    );
  const { trees, calibration } = detector.monitorParts;
  const threshold =
    options.threshold === undefined
      ? calibration.getMonitorThreshold(falseAlarmRate)
      : checkOpenUnitInterval('threshold', options.threshold);
  const policy = detector.createPolicy(options, threshold);
  const threadCount = getThreadCount(options);
  const maxBytes = Math.floor(Math.min(parseMemory(memory), Number.MAX_SAFE_INTEGER));
  return {
    settings: {
      trees,
      threshold: calibration.toRawLogOdds(threshold),
      maxBytes,
      blocklist: policy.blocklist?.handle,
      storesCitations: policy.evidenceMode !== false,
    },
    wrapChain: async (chain: Chain) => {
      await addInBatches([...policy.allowedAddresses], options, (batch) =>
        addon.allowAccounts(chain, batch),
      );
      return new Monitor(chain, detector, policy, threadCount);
    },
  };
}

/** Creates a monitor with no blocks. */
export async function createMonitor(options: MonitorOptions = {}): Promise<Monitor> {
  const { settings, wrapChain } = await prepareMonitor(options);
  const addresses = checkAddresses('addresses', options.addresses ?? []);
  const chain = addon.createChain(
    settings,
    options.fromStart === true,
    options.addresses !== undefined,
  );
  await addInBatches(addresses, options, (batch) => addon.addToWatchlist(chain, batch));
  return wrapChain(chain);
}

/** Resumes from a file of `Monitor.save`. The file contains no model, so `detector` may be newer. */
export async function loadMonitor(
  path: string,
  options: LoadMonitorOptions = {},
): Promise<Monitor> {
  if (typeof path !== 'string')
    throw createOptionError('path', 'the path of a file that Monitor.save wrote', path);
  const { settings, wrapChain } = await prepareMonitor(options);
  return wrapChain(await readState(path, settings, options));
}
