import type { Database } from '../../duckdb/database.ts';
import type { CallOptions } from '../../runtime/task.ts';
import type { TempDirectory } from '../../runtime/temp-directory.ts';

/** The resources that all steps of one read call share. */
export interface Workspace {
  database: Database;
  tempDirectory: TempDirectory;
  options: CallOptions;
  /** The budget of the option `memory`. */
  memoryBytes: number;
}
