// The types of native/binding/poisoning.cc.

import type { Handle, Task } from './handles.ts';

/** A transfer between an account and a look-alike. A `payment` is a real one, and no attempt. */
export interface PoisoningRecord {
  /** The index of the victim in the call's list of accounts. */
  account: number;
  lookalike: string;
  genuine: string;
  kind: 'dust' | 'zero-value' | 'fake-token' | 'payment';
  hash: string | null;
  timestamp: number;
  /** Null for the coin, and empty if the token's name is unknown. */
  token: string | null;
  amount: number;
  prefixLength: number;
  suffixLength: number;
  isGenuineVerified: boolean;
}

export interface PoisoningAddon {
  /** An empty target has no records. `token` is the asset of the edges, or '' for the coin. */
  findPoisoning(
    task: Task,
    graphs: Handle<'graphs'>,
    targets: string[],
    token: string,
  ): Promise<PoisoningRecord[]>;
  indexRecipients(
    task: Task,
    graph: Handle<'graphs'>,
    sender: string,
    token: string,
  ): Promise<Handle<'recipient index'>>;
  checkRecipient(
    index: Handle<'recipient index'>,
    recipient: string,
  ): {
    status: 'new' | 'known' | 'lookalike' | 'poisoned';
    genuine: string | null;
    prefixLength: number;
    suffixLength: number;
  };
}
