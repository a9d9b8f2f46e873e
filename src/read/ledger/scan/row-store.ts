import { rm } from 'node:fs/promises';
import { addon, type Handle, type NativeLedger } from '../../../runtime/addon/index.ts';
import { omitProgress, runTask } from '../../../runtime/task.ts';
import type { Workspace } from '../../files/workspace.ts';

export interface MemoryBudget {
  bytes: number;
  /** Whether rows are spilled to disk above `bytes`. Otherwise the read stops there. */
  maySpill: boolean;
}

/** A ledger in the core, or 'spilled' for rows in the file at `getSpillPath`, or 'too large'. */
export type StoredRows = NativeLedger | 'spilled' | 'too large';

/** After the first spill, a small buffer is sufficient, and faster than a large one. */
const spillBufferBytes = 32e6;
/** The memory for the threads of a scan, which the process may use in addition to a small budget. */
const minScanBytes = 64e6;

export const getSpillPath = ({ tempDirectory }: Workspace) => tempDirectory.createPath('spill');

/** Stores the rows of one pass over the input files, within a memory budget. */
export class RowStore implements Disposable {
  ledger: Handle<'open ledger'> = addon.createLedger();
  readonly #workspace: Workspace;
  readonly #budget: MemoryBudget;
  #hasSpilled = false;
  isFull = false;

  constructor(workspace: Workspace, budget: MemoryBudget) {
    this.#workspace = workspace;
    this.#budget = budget;
  }

  /** The size of `ledger` above which `enforceBudget` acts. */
  get maxLedgerBytes(): number {
    return Math.min(this.#budget.bytes, this.#hasSpilled ? spillBufferBytes : Infinity);
  }

  /** The memory for the rows that the threads of a scan have not yet appended to `ledger`. */
  get scanBytes(): number {
    return Math.max(minScanBytes, this.#budget.bytes / 2);
  }

  /** Spills or sets `isFull` if `ledgerBytes` exceeds the budget. Call it after each chunk. */
  async enforceBudget(ledgerBytes: number): Promise<void> {
    if (ledgerBytes <= this.maxLedgerBytes) return;
    if (this.#budget.maySpill) await this.#spill();
    else this.isFull = true;
  }

  async finish(): Promise<StoredRows> {
    if (this.isFull) return 'too large';
    if (!this.#hasSpilled)
      return runTask('read', this.#workspace.options, (task) =>
        addon.sealLedger(task, this.ledger),
      );
    await this.#spill();
    return 'spilled';
  }

  [Symbol.dispose](): void {
    addon.release(this.ledger);
  }

  async #spill(): Promise<void> {
    const path = getSpillPath(this.#workspace);
    // An earlier pass may have left its rows.
    if (!this.#hasSpilled) await rm(path, { force: true });
    this.#hasSpilled = true;
    await runTask('read', omitProgress(this.#workspace.options), (task) =>
      addon.spillLedger(task, this.ledger, path),
    );
    this.ledger = addon.createLedger();
  }
}
