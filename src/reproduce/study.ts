import type { DeviceOptions } from '../methods/neural/options.ts';
import { checkSeed } from '../util/validation.ts';
import type { WarningOptions } from '../util/warnings.ts';
import type { CellOptions } from './cell-store.ts';

export interface StudyOptions
  extends CellOptions,
    WarningOptions,
    Pick<DeviceOptions, 'device' | 'onDevice'> {
  /** The directory that contains the paper's data. */
  data: string;
  /** Uses the paper's epoch and repeat counts instead of the shorter defaults. */
  full?: boolean;
  /** Restricts the tables to these methods. */
  methods?: readonly string[];
  /** For `tsgn`: restricts the tables to these of the data sets 1 to 6. */
  sets?: readonly number[];
  /** Default: 0. */
  seed?: number;
}

export interface StudyResult {
  /** The tables of measured and published values. */
  markdown: string;
  /** The measurements from which the tables are computed. */
  results: object;
}

/** Returns the options that a study passes to each library call. */
export function getStudyCallOptions(options: StudyOptions) {
  const { signal, threads, onProgress, onWarning, device, onDevice } = options;
  return {
    signal,
    threads,
    onProgress,
    onWarning,
    device,
    onDevice,
    seed: checkSeed(options.seed),
  };
}
