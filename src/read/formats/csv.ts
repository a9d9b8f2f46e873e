import type { StreamMode } from '../../duckdb/database.ts';
import { formatPathList, quoteLiteral } from '../../duckdb/sql.ts';
import { addon } from '../../runtime/addon/index.ts';
import { range, sum } from '../../util/collections.ts';
import type { Compression } from '../files/bytes.ts';
import { checkQuotes, type Dialect, findRecordLine, maxLineBytes } from './csv-scanner.ts';
import {
  createHeaderKey,
  type Field,
  type FieldPredicate,
  type Probe,
  type Shape,
  type Tolerance,
  toField,
} from './shape.ts';

/** The initial limit on a line's length. Longer lines need a larger buffer, which is slower. */
export const defaultLineBytes = 2_000_000;
/** Columns of a header beyond this count are ignored. */
export const maxColumnCount = 10_000;
/** The maximum size of text that is held in memory at once: a materialized scan, or one thread's file. */
const maxBufferedBytes = 40e6;
/** A high estimate for ledgers, whose hashes do not compress. */
const compressionRatio = 10;
const maxTitleLineCount = 100;
const overflowColumnCount = 16;
export const delimiters = [',', ';', '\t', '|'];

/** Splits `line` into trimmed cells. Used only for headers and first rows. */
function splitLine(line: string, delimiter: string): string[] {
  const cells = [''];
  for (const [index, part] of line.split('"').entries()) {
    const segments = index % 2 === 1 ? [part] : part.split(delimiter);
    cells[cells.length - 1] += segments[0] ?? '';
    for (const segment of segments.slice(1)) cells.push(segment);
  }
  return cells.map((cell) => cell.trim());
}

interface CsvGrid extends Dialect {
  /** The larger of the field counts of the header and the first row. */
  columnCount: number;
  hasLongLines: boolean;
  /** The title lines and the header have different line endings. */
  hasMixedNewlines: boolean;
}

/**
 * For the files that the core cannot split. DuckDB scans CSV in parallel only if the order is not
 * preserved. Each file then needs a single thread to keep its row order, and that thread retains the
 * file's buffers until the end.
 */
function chooseStreamMode(
  files: readonly { bytes: number }[],
  compression: Compression,
): StreamMode {
  const isCompressed = compression !== 'uncompressed';
  const sizes = files.map(({ bytes }) => bytes * (isCompressed ? compressionRatio : 1));
  if (!isCompressed && sum(sizes) < maxBufferedBytes) return 'materialized';
  return sizes.length > 1 && sizes.every((size) => size < maxBufferedBytes)
    ? 'unordered'
    : 'serial';
}

function createCsvShape(fields: Field[], dialect: CsvGrid): Shape {
  const { compression, delimiter, skip, columnCount, hasLongLines } = dialect;
  const countColumns = (tolerance: Tolerance) =>
    columnCount + (tolerance === 'regular' ? 0 : overflowColumnCount);
  const formatCsvScan = (
    files: readonly { path: string; bytes: number }[],
    tolerance: Tolerance,
  ) => {
    const names = range(0, countColumns(tolerance)).map((column) => `c${column}`);
    const columns = names.map((name) => `${name}: 'VARCHAR'`);
    // `nullstr = chr(1)` distinguishes an empty cell from one that a short row lacks.
    const strictness =
      tolerance === 'regular'
        ? `force_not_null = [${names.map(quoteLiteral).join()}]`
        : `null_padding = true, strict_mode = ${tolerance === 'ragged'}`;
    const buffering =
      tolerance === 'regular' && !hasLongLines
        ? `max_line_size = ${defaultLineBytes}, buffer_size = 4200000, parallel = ${chooseStreamMode(files, compression) === 'serial'}`
        : `max_line_size = ${maxLineBytes}, buffer_size = ${maxLineBytes + 1024}, parallel = false`;
    return `read_csv(${formatPathList(files)}, auto_detect = false, header = false, skip = ${skip},
      delim = ${quoteLiteral(delimiter)}, quote = '"', escape = '"', nullstr = chr(1),
      compression = '${compression}', hive_partitioning = false, columns = {${columns.join()}},
      ${strictness}, ${buffering})`;
  };
  return {
    format: 'csv',
    // In strict mode, DuckDB would skip the whole file without an error.
    ...(dialect.hasMixedNewlines && { initialTolerance: 'mixed-newlines' }),
    chooseStreamMode: (files) => chooseStreamMode(files, compression),
    key: JSON.stringify([dialect, createHeaderKey(fields)]),
    fields,
    formatRelation: (files, _, tolerance) => formatCsvScan(files, tolerance),
    openSegments({ files, columns: selectedColumns, cleanup }) {
      const columns = selectedColumns.map(({ field }) => Number(/^c(\d+)$/.exec(field.sql)?.[1]));
      const hasComputedField = columns.some((column) => Number.isNaN(column));
      if (compression !== 'uncompressed' || hasLongLines || hasComputedField) return undefined;
      const paths = files.map(({ path }) => path);
      const sizes = files.map(({ bytes }) => bytes);
      const segments = addon.createCsvSegments(paths, sizes, dialect, columns);
      return {
        handle: cleanup.adopt(segments, (handle) => addon.release(handle)),
        bytesPerThread: 5e6,
      };
    },
    listOverflowFields(tolerance, allowedCount) {
      const overflow = range(fields.length + allowedCount, countColumns(tolerance)).map(
        (column) => `c${column}`,
      );
      // At 'mixed-newlines', an unclosed quote puts the rest of the file into one cell.
      const row = `concat(${fields.map(({ sql }) => sql).join()})`;
      if (tolerance === 'mixed-newlines')
        overflow.push(`CASE WHEN contains(${row}, chr(10)) THEN 'x' END`);
      return overflow.map((sql) => toField('', 'VARCHAR', sql));
    },
    locateRecord: async (file, record) => `line ${await findRecordLine(file, dialect, record)}`,
    checkQuotes: (file, options) => checkQuotes(file, dialect, options),
  };
}

/** Finds the header row, which may follow title lines, and its delimiter. */
export class CsvProber {
  readonly #isMatch: FieldPredicate;
  // Caches by header line, since a directory can hold thousands of files with the same header.
  readonly #headers = new Map<string, { fields: Field[]; delimiter: string; isHeader: boolean }>();
  readonly #shapes = new Map<string, Shape>();

  constructor(isMatch: FieldPredicate) {
    this.#isMatch = isMatch;
  }

  probe(text: string, compression: Compression, hasLongLines = false): Probe {
    let closestFields: Field[] = [];
    const lines = text.split(text.includes('\r') ? /\r\n|\n|\r/ : '\n', maxTitleLineCount);
    for (const [index, line] of lines.entries()) {
      const { fields, delimiter, isHeader } = this.#parseHeader(line);
      if (!isHeader) {
        if (line.trim() !== '' && fields.length > closestFields.length) closestFields = fields;
        continue;
      }
      const firstRow = lines.find((other, position) => position > index && other !== '') ?? '';
      const cells = firstRow.includes('"')
        ? splitLine(firstRow, delimiter)
        : firstRow.split(delimiter);
      const columnCount = Math.max(fields.length, cells.length);
      const hasMixedNewlines =
        index > 0 && new Set(text.match(/\r\n|\n|\r/g)?.slice(0, index + 1)).size > 1;
      const key = `${compression} ${index} ${columnCount} ${hasLongLines} ${hasMixedNewlines} ${line}`;
      const shape =
        this.#shapes.get(key) ??
        createCsvShape(fields, {
          compression,
          delimiter,
          skip: index + 1,
          columnCount,
          hasLongLines,
          hasMixedNewlines,
        });
      this.#shapes.set(key, shape);
      return { shapes: [shape], closestFields: fields };
    }
    return { shapes: [], closestFields };
  }

  #parseHeader(line: string) {
    const cached = this.#headers.get(line);
    if (cached) return cached;
    const candidates = delimiters
      .map((delimiter) => {
        const names = splitLine(line, delimiter).slice(0, maxColumnCount);
        const fields = names.map((name, column) =>
          toField(name.slice(0, 200), 'VARCHAR', `c${column}`),
        );
        return { fields, delimiter, isHeader: this.#isMatch(fields) };
      })
      .toSorted(
        (a, b) => Number(b.isHeader) - Number(a.isHeader) || b.fields.length - a.fields.length,
      );
    const best = candidates[0] ?? { fields: [], delimiter: ',', isHeader: false };
    if (best.isHeader) this.#headers.set(line, best);
    return best;
  }
}
