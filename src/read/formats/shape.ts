import type { StreamMode } from '../../duckdb/database.ts';
import type { Handle } from '../../runtime/addon/index.ts';
import type { CallOptions } from '../../runtime/task.ts';
import type { InputFile } from '../files/input-files.ts';
import type { Workspace } from '../files/workspace.ts';

/** A column of a file. A field of a nested record has a dotted name. */
export interface Field {
  name: string;
  /** `name` reduced to lower-case letters and digits, without `annotation`. */
  key: string;
  /** The parenthesized suffix of `name`, in lower case: a unit, a coin or a time zone. */
  annotation: string;
  /** DuckDB's name for the type. */
  type: string;
  /** The SQL expression that reads the field from its shape's relation. */
  sql: string;
  /** The fields that `sql` reads, if it is computed from others. */
  sources?: readonly Field[];
}

/** The irregularities that a CSV scan accepts. Each level is slower than the previous one. */
export type Tolerance = 'regular' | 'ragged' | 'mixed-newlines';

/** A column of a scan's result. */
export interface SelectedColumn {
  field: Field;
  /** `text` leaves a BLOB binary. `seconds` converts a date or a time to a Unix time. */
  conversion: 'text' | 'number' | 'seconds';
  /** Text is truncated to this many characters, and a BLOB to this many bytes. */
  maxLength?: number;
}

export interface SegmentRequest {
  workspace: Workspace;
  files: readonly InputFile[];
  /** The result's columns after the file index. */
  columns: readonly SelectedColumn[];
  /** The query's select list, starting with the file index. */
  selectList: string;
  /** Owns the segments. */
  cleanup: AsyncDisposableStack;
}

/** Consecutive parts of a scan's rows, which threads read independently. */
export interface OpenSegments {
  handle: Handle<'segments'>;
  /** An estimate of the memory that a thread needs for one segment. */
  bytesPerThread: number;
}

/** How to scan a file's records. Files whose shapes have the same `key` are scanned together. */
export interface Shape {
  format: 'csv' | 'json' | 'parquet';
  key: string;
  fields: Field[];
  /** The tolerance of the first scan. Default: `regular`. */
  initialTolerance?: Tolerance;
  /** Returns a FROM item with `file_index` and `usedFields`. */
  formatRelation(
    files: readonly InputFile[],
    usedFields: readonly Field[],
    tolerance: Tolerance,
  ): string;
  /** Returns the fastest mode that keeps the row order of each of `files`. */
  chooseStreamMode(files: readonly { bytes: number }[]): StreamMode;
  /** Divides a scan at the tolerance `regular` for parallel reading. Undefined if that is impossible. */
  openSegments?(
    request: SegmentRequest,
  ): Promise<OpenSegments | undefined> | OpenSegments | undefined;
  /** Returns the fields after the header's and `allowedCount` more. A valid row leaves them empty. */
  listOverflowFields?(tolerance: Tolerance, allowedCount: number): Field[];
  /** Throws if `file` has an unclosed quoted value. */
  checkQuotes?(file: InputFile, options: CallOptions): Promise<void>;
  /** Describes the position of `record`, counted from 1, for a message: "line 7" or "row 5". */
  locateRecord(file: InputFile, record: number): Promise<string>;
}

/** Whether `fields` include the columns that the caller requires. */
export type FieldPredicate = (fields: readonly Field[]) => boolean;

/** A list of records inside each record of a table. */
export interface NestedTable {
  name: string;
  fields: readonly Field[];
}

/** The matching tables of a file. If there are none, `closestFields` has the widest candidate. */
export interface Probe {
  shapes: Shape[];
  closestFields: Field[];
  /** The file is well formed and holds no record. */
  isEmpty?: boolean;
  hint?: string;
  /** The file holds the key of a next page. */
  hasNextPage?: boolean;
  /** The chain that the records' wrapper names. */
  chain?: string;
  /** Tables inside the matching ones, which are not read. */
  nestedTables?: NestedTable[];
}

/** Splits a name in any case style into lower-case words, without digits. */
export function splitWords(name: string): string[] {
  return name
    .replaceAll(/(?<=[a-z])(?=[A-Z])/g, ' ')
    .toLowerCase()
    .split(/[^a-z]+/);
}

export function toField(name: string, type: string, sql: string): Field {
  // Etherscan writes the day's price after an "@".
  const [, stem = '', annotation = ''] =
    /^(.*?)(?:\(([^()]*)\)\s*|@.*)?$/s.exec(name.normalize('NFKC').toLowerCase()) ?? [];
  // Non-Latin letters are kept in a name with no Latin ones, so that such names have distinct keys.
  const key = stem.replaceAll(/[a-z]/.test(stem) ? /[^a-z0-9]/g : /[^\p{L}\p{N}]/gu, '');
  return { name, key, annotation: annotation.trim(), type, sql };
}

export const hasTimeType = ({ type }: Field) => /^(TIMESTAMP|DATE)/.test(type);

export function createHeaderKey(fields: readonly Field[]): string {
  return fields.map(({ key, annotation }) => `${key}(${annotation})`).join();
}

/** Returns the field that has the first matching key of `keys`. */
export function findField(fields: readonly Field[], keys: readonly string[]): Field | undefined {
  return keys.map((key) => fields.find((field) => field.key === key)).find((field) => field);
}
