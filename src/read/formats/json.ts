import type { ColumnType } from '../../duckdb/column-types.ts';
import type { Database } from '../../duckdb/database.ts';
import { formatPathList, quoteLiteral } from '../../duckdb/sql.ts';
import { type CallOptions, throwIfAborted } from '../../runtime/task.ts';
import { TsgnError } from '../../util/errors.ts';
import { formatBytes } from '../../util/format.ts';
import { type Compression, readBytes } from '../files/bytes.ts';
import type { InputFile } from '../files/input-files.ts';
import { isColumnOriented, probeColumns } from './json-columns.ts';
import { readWrapper } from './json-wrapper.ts';
import { findMatchingSets, formatTextType, formatUnnest } from './records.ts';
import type { FieldPredicate, Probe, Shape } from './shape.ts';

const maxNestingDepth = 64;
const maxRecordBytes = 256 << 20;
const [quote, backslash, openList, closeList, openObject, closeObject] = Buffer.from('"\\[]{}');

/** Measures record sizes and nesting depth. DuckDB overflows its stack on deeply nested JSON. */
class JsonRecordScanner {
  largestRecordBytes = 0;
  #depth = 0;
  #recordDepth = 0;
  #recordStart = 0;
  #offset = 0;
  #isInString = false;
  #isEscaped = false;

  /** Returns false if the depth exceeds `maxNestingDepth`. */
  scan(bytes: Uint8Array): boolean {
    for (let i = 0; i < bytes.length; i++) {
      const byte = bytes[i];
      if (this.#isInString) {
        this.#isInString = this.#isEscaped || byte !== quote;
        this.#isEscaped = !this.#isEscaped && byte === backslash;
      } else if (byte === quote) {
        this.#isInString = true;
      } else if (byte === openList || byte === openObject) {
        if (this.#depth === 0) this.#recordDepth = byte === openList ? 1 : 0;
        if (this.#depth <= this.#recordDepth) this.#recordStart = this.#offset + i;
        if (++this.#depth > maxNestingDepth) return false;
      } else if (byte === closeList || byte === closeObject) {
        this.#depth = Math.max(0, this.#depth - 1);
        if (this.#depth >= this.#recordDepth) this.#updateLargestRecord(this.#offset + i);
      }
    }
    this.#offset += bytes.length;
    if (this.#depth > this.#recordDepth) this.#updateLargestRecord(this.#offset);
    return true;
  }

  #updateLargestRecord(end: number): void {
    this.largestRecordBytes = Math.max(this.largestRecordBytes, end - this.#recordStart);
  }
}

/** Returns `maximum_object_size` for `file`: a power of two, so that similar files share a scan. */
async function computeObjectBufferSize(
  file: InputFile,
  compression: Compression,
  options: CallOptions,
) {
  const scanner = new JsonRecordScanner();
  for await (const bytes of readBytes(file, compression)) {
    throwIfAborted(options);
    if (!scanner.scan(bytes)) {
      throw new TsgnError(
        'LIMIT_EXCEEDED',
        `${file.name} nests deeper than ${maxNestingDepth} levels.`,
        { expected: `at most ${maxNestingDepth} levels` },
      );
    }
    if (scanner.largestRecordBytes > maxRecordBytes) {
      throw new TsgnError(
        'LIMIT_EXCEEDED',
        `${file.name} has a JSON value over ${formatBytes(maxRecordBytes)}. ` +
          'Save the transactions as JSON Lines, or as an array with no wrapper.',
        { expected: `at most ${maxRecordBytes} bytes` },
      );
    }
  }
  return 2 ** Math.max(20, Math.ceil(Math.log2(scanner.largestRecordBytes + 1024)));
}

/** Yields the item type of each list whose key suggests transactions. An empty list has "JSON". */
function* listRecordItemTypes(type: ColumnType): Generator<ColumnType> {
  if (typeof type === 'string') return;
  if ('item' in type) {
    yield* listRecordItemTypes(type.item);
    return;
  }
  for (const [key, child] of type.fields) {
    const isList = typeof child !== 'string' && 'item' in child;
    if (isList && /^(res|results?|data|items|rows|txs|transactions|transfers)$/i.test(key)) {
      yield child.item;
    }
    yield* listRecordItemTypes(child);
  }
}

export async function probeJson(
  database: Database,
  file: InputFile,
  head: { text: string; compression: Compression },
  isMatch: FieldPredicate,
  options: CallOptions,
): Promise<Probe> {
  const objectBytes = await computeObjectBufferSize(file, head.compression, options);
  if (/^\s*\[\s*\]\s*$/.test(head.text)) return { shapes: [], closestFields: [], isEmpty: true };
  const format = head.text.trimStart().startsWith('[') ? 'array' : 'auto';
  const settings = `records = false, format = '${format}', hive_partitioning = false,
    compression = '${head.compression}', maximum_object_size = ${objectBytes}`;
  const formatJsonScan = (files: readonly InputFile[], type: string) =>
    `read_json(${formatPathList(files)}, ${settings}, columns = {item: ${type}})`;
  if (isColumnOriented(head.text)) return probeColumns(database, file, formatJsonScan, isMatch);
  // Every record is sampled: a status that only failed rows carry must not be missed.
  const types = await database.getColumnTypes(
    `FROM read_json(${formatPathList([file])}, ${settings}, sample_size = -1, maximum_depth = 8,
       map_inference_threshold = -1, field_appearance_threshold = 0)`,
  );
  const root = [...types.values()][0] ?? 'JSON';
  const { sets, closestFields, nestedTables } = findMatchingSets(root, isMatch);
  const shapes = sets.map(
    (set): Shape => ({
      format: 'json',
      chooseStreamMode: () => 'serial',
      key: JSON.stringify([settings, set.fields.map(({ path }) => path)]),
      fields: set.fields.map((field) => ({ ...field, type: 'VARCHAR' })),
      formatRelation(files, usedFields) {
        // As text, bare integers keep every digit.
        const selectedFields = set.fields.filter(
          ({ sql }) => sql === 'block_time' || usedFields.some((field) => field.sql === sql),
        );
        const type = quoteLiteral(formatTextType(selectedFields.map(({ path }) => path)));
        return formatUnnest(formatJsonScan(files, type), set);
      },
      locateRecord: (_, record) => Promise.resolve(`record ${record}`),
    }),
  );
  const itemTypes = [...listRecordItemTypes(root)];
  const isWrapped = sets.length > 0 && sets.every(({ path }) => path.length > 0);
  return {
    shapes,
    closestFields,
    nestedTables,
    ...(isWrapped && (await readWrapper(database, root, (type) => formatJsonScan([file], type)))),
    isEmpty: itemTypes.length > 0 && itemTypes.every((type) => type === 'JSON'),
    hint: itemTypes.includes('VARCHAR')
      ? 'It lists only hashes: request blocks with full transactions from the node.'
      : undefined,
  };
}
