// Block list files: lines of addresses, JSON arrays of them, or tables with an address column.

import { text as readText } from 'node:stream/consumers';
import { addon } from '../../runtime/addon/index.ts';
import { createEventLoopYielder } from '../../runtime/task.ts';
import { TsgnError } from '../../util/errors.ts';
import { formatBytes, formatList, formatValue, pluralize } from '../../util/format.ts';
import { emitWarning, TsgnWarning, type WarningOptions } from '../../util/warnings.ts';
import { type Compression, readBytes, readHead, readLines } from '../files/bytes.ts';
import type { InputFile } from '../files/input-files.ts';
import type { Workspace } from '../files/workspace.ts';
import { Prober } from '../formats/probe.ts';
import { type FileGroup, retryWithTolerance } from '../formats/scan-errors.ts';
import { type Field, findField, type Shape, toField } from '../formats/shape.ts';
import {
  addressKeys,
  formatAddressSql,
  isHexAddress,
  isUnprefixedAddress,
  labelKeys,
} from './address-lists.ts';

type EntryListener = (address: string, category: string | null) => void;

/** In order of precedence. An `id` is usually a row number, so it comes last. */
const listedAddressKeys = [
  ...addressKeys.filter((key) => key !== 'id'),
  'bannedaddress',
  'contractaddress',
  'ethaddress',
  'ethereumaddress',
  'id',
];

/** In order of precedence. They include the columns of Forta's and MyEtherWallet's lists. */
const categoryKeys = [
  'category',
  'label',
  'labels',
  'etherscanlabels',
  'contractcreatoretherscanlabel',
  'type',
  'tag',
  'tags',
  'nametag',
  'etherscantag',
  'wallettag',
  'contracttag',
  'reason',
  'comment',
];

const maxCategoryLength = 200;
const maxJsonBytes = 256e6;

/** Validates the entries of one file, and passes the valid ones on. */
class EntryFilter {
  readonly #onEntry: EntryListener;
  #addressCount = 0;
  /** They count only in a file without hex addresses, which lists another kind of identifier. */
  readonly #otherEntries: { text: string; category: string | null }[] = [];

  constructor(onEntry: EntryListener) {
    this.#onEntry = onEntry;
  }

  add(text: string, rawCategory?: string | null): void {
    const category =
      rawCategory?.slice(0, maxCategoryLength).replaceAll(/\s+/g, ' ').trim() || null;
    const address = isUnprefixedAddress(text) ? `0x${text}` : text;
    if (isHexAddress(address)) {
      this.#addressCount++;
      this.#onEntry(address, category);
    } else if (text !== '') this.#otherEntries.push({ text, category });
  }

  /** Discards the counts, before a file is read again. Repeated entries are harmless. */
  reset(): void {
    this.#addressCount = this.#otherEntries.length = 0;
  }

  /** Returns false if the file lists nothing that could be an account. */
  finish(options: WarningOptions, file: InputFile): boolean {
    const others = this.#otherEntries;
    if (others.length === 0) return this.#addressCount > 0;
    const examples = formatList(
      others.map(({ text }) => formatValue(text)),
      3,
    );
    const warn = (message: string) =>
      emitWarning(options, new TsgnWarning('ROWS_SKIPPED', message));
    if (this.#addressCount > 0) {
      const entries = pluralize(others.length, 'entry that is', 'entries that are');
      warn(`Skipped ${entries} no address in ${file.name}: ${examples}.`);
      return true;
    }
    if (!others.every(({ text }) => /^[\w-]{1,128}$/.test(text))) return false;
    // Integers are the ids of an anonymised ledger.
    if (!others.every(({ text }) => /^\d+$/.test(text))) {
      const message = `The block list ${file.name} has no address of 40 hex digits, so it matches only identifiers such as ${examples}.`;
      emitWarning(options, new TsgnWarning('INCOMPLETE_INPUT', message));
    }
    for (const { text, category } of others) this.#onEntry(text, category);
    return true;
  }
}

/** In a file of labels, an account with the label 0 is known to be ordinary. */
const isOrdinaryLabel = (text: string) => /^(0([.,]0+)?|false|no|normal|ordinary)$/i.test(text);
const toCategory = (text: string) => (/^(1([.,]0+)?|true|yes)$/i.test(text) ? null : text);

async function readTable(
  { database, options }: Workspace,
  shape: Shape,
  file: InputFile,
  filter: EntryFilter,
): Promise<void> {
  const address = findField(shape.fields, listedAddressKeys);
  if (!address) return;
  const [category, label] = [categoryKeys, labelKeys].map((keys) => findField(shape.fields, keys));
  const usedFields = [...new Set([address, category, label])].filter(
    (field) => field !== undefined,
  );
  const selectList = [formatAddressSql(address), category?.sql, label?.sql]
    .map((sql) => `trim(coalesce((${sql ?? 'NULL'})::VARCHAR, ''))`)
    .join();
  const group: FileGroup = { shape, files: [file], tolerance: shape.initialTolerance ?? 'regular' };
  const yieldIfDue = createEventLoopYielder(options);
  await retryWithTolerance(group, async () => {
    filter.reset();
    const sql = `SELECT ${selectList} FROM ${shape.formatRelation([file], usedFields, group.tolerance)}`;
    for await (const chunks of database.stream(
      sql,
      shape.format === 'parquet' ? 'ordered' : 'serial',
    )) {
      for (const { handle } of chunks) {
        const [texts = [], categories = [], labels = []] = addon.getChunkTexts(handle);
        for (const [row, text] of texts.entries()) {
          const isIgnored = !text || text === address.name || text.startsWith('#');
          if (!isIgnored && !isOrdinaryLabel(labels[row] ?? ''))
            filter.add(text, toCategory(categories[row] ?? ''));
        }
        await yieldIfDue();
      }
    }
  });
}

/** A line has several addresses, or one address and an optional category or label. */
function parseLine(line: string, filter: EntryFilter): void {
  const hasComment = line.includes('#') || line.includes('//');
  const text = (
    hasComment ? line.replace(/(^|\s|(?<=[0-9a-f]{40}))(#|\/\/).*/is, '') : line
  ).trim();
  const words = text.split(/[\s,;|"'[\]]+/).filter((word) => word !== '');
  const [first] = words;
  if (first === undefined) return;
  if (words.every(isHexAddress)) {
    for (const word of words) filter.add(word);
    return;
  }
  // Two addresses and another value are probably a transaction. Prose is no list of identifiers.
  const isEntry =
    isHexAddress(first) || /^(0x)?[0-9a-f]+$/i.test(first)
      ? !words.slice(1).some(isHexAddress)
      : words.length === 1;
  if (!isEntry) {
    filter.add(text);
    return;
  }
  const rest = text
    .slice(text.indexOf(first) + first.length)
    .replace(/^[\s,;|"']+/, '')
    .slice(0, maxCategoryLength)
    .replace(/[\s,;|"']+$/, '');
  if (!isOrdinaryLabel(rest)) filter.add(first, toCategory(rest));
}

async function readTextLines(
  { options }: Workspace,
  file: InputFile,
  compression: Compression,
  filter: EntryFilter,
): Promise<void> {
  const yieldIfDue = createEventLoopYielder(options);
  for await (const lines of readLines(file, compression)) {
    for (const line of lines) {
      if (line.includes('\0'))
        throw new TsgnError('INVALID_INPUT', `${file.name} is not UTF-8 text.`);
      if (isHexAddress(line)) filter.add(line);
      else parseLine(line, filter);
    }
    await yieldIfDue();
  }
}

/** Returns undefined unless `file` is one JSON value. */
async function parseJson(file: InputFile, compression: Compression): Promise<unknown> {
  async function* readLimitedBytes() {
    let byteCount = 0;
    for await (const bytes of readBytes(file, compression)) {
      byteCount += bytes.length;
      if (byteCount > maxJsonBytes) {
        const message = `${file.name} is JSON of over ${formatBytes(maxJsonBytes)}. Save it with one address on each line.`;
        throw new TsgnError('LIMIT_EXCEEDED', message, {
          expected: `at most ${maxJsonBytes} bytes`,
        });
      }
      yield bytes;
    }
  }
  const text = await readText(readLimitedBytes());
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Returns the member of `record` that has the first matching key of `keys`. */
function findMember(record: unknown, keys: readonly string[]): unknown {
  if (typeof record !== 'object' || record === null) return undefined;
  const fields = Object.keys(record).map((name) => toField(name, '', name));
  const field = findField(fields, keys);
  return field && Reflect.get(record, field.name);
}

/** Reads the JSON forms that are no tables. Returns false if `value` is none of them. */
function readJsonList(value: unknown, filter: EntryFilter): boolean {
  if (typeof value !== 'object' || value === null) return false;
  const list = Array.isArray(value)
    ? value
    : findMember(value, [...listedAddressKeys, 'blocklist', 'blacklist', 'data']);
  if (Array.isArray(list) && list.every((item) => typeof item !== 'object' || item === null)) {
    for (const item of list) filter.add(String(item ?? '').trim());
    return true;
  }
  if (Array.isArray(value) || !Object.keys(value).some(isHexAddress)) return false;
  for (const [address, item] of Object.entries(value)) {
    const category: unknown = findMember(item, categoryKeys) ?? item;
    if (item !== false && item !== 0)
      filter.add(address, typeof category === 'string' ? category : null);
  }
  return true;
}

/** Returns the columns of a table that has no address column. */
async function readEntries(
  workspace: Workspace,
  file: InputFile,
  filter: EntryFilter,
): Promise<Field[]> {
  const { compression, bytes } = await readHead(file, 256, workspace.options);
  const head = new TextDecoder().decode(bytes);
  if (/^\s*(\{|\[\s*[^\s{])/.test(head) && readJsonList(await parseJson(file, compression), filter))
    return [];
  const isMatch = (fields: readonly Field[]) => findField(fields, listedAddressKeys) !== undefined;
  // In a file that starts with an address, a later word such as "wallet" is no header.
  const { shapes, closestFields } = /^[\s"'[]*0x/i.test(head)
    ? { shapes: [], closestFields: [] }
    : await new Prober(workspace, isMatch).probe(file);
  const [shape] = shapes;
  if (shape) await readTable(workspace, shape, file, filter);
  // Only CSV fields are named c0, c1, ... JSON or Parquet with no match cannot be read as lines.
  else if (closestFields.every(({ sql }) => /^c\d+$/.test(sql)))
    await readTextLines(workspace, file, compression, filter);
  return closestFields;
}

/** Calls `onEntry` for each address of `file`, possibly more than once. Throws if it has none. */
export async function readBlocklistFile(
  workspace: Workspace & { options: WarningOptions },
  file: InputFile,
  onEntry: EntryListener,
): Promise<void> {
  const filter = new EntryFilter(onEntry);
  const fields = await readEntries(workspace, file, filter);
  if (filter.finish(workspace.options, file)) return;
  const expected = 'one address on each line, a JSON array of addresses, or an address column';
  const names = fields.map(({ name }) => formatValue(name));
  const detail = names.length > 1 ? ` Found the columns ${formatList(names)}.` : '';
  const message = `The block list ${file.name} has no address: it needs ${expected}.${detail}`;
  throw new TsgnError('INVALID_INPUT', message, { option: 'blocklist', expected });
}
