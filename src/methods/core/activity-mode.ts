import type { ActivityMode } from '../../read/ledger/options.ts';
import type { Method } from './method.ts';

/** Returns whether a method with `settings` reads the accounts' activity besides their graphs. */
export const getActivityMode = (settings: Method['settings'] | undefined): ActivityMode =>
  settings?.featureSet === 'account' ? 'required' : 'none';
