// Label and target files: tables in any format that transactions can have, or lines with no header.

import { addon } from '../../runtime/addon/index.ts';
import type { CallOptions } from '../../runtime/task.ts';
import { TsgnError } from '../../util/errors.ts';
import { formatList, formatValue, pluralize } from '../../util/format.ts';
import { emitWarning, TsgnWarning, type WarningOptions } from '../../util/warnings.ts';
import { readHead, readLines } from '../files/bytes.ts';
import type { InputFile } from '../files/input-files.ts';
import type { Workspace } from '../files/workspace.ts';
import { readRegularCsvRows } from '../formats/csv-cells.ts';
import { Prober } from '../formats/probe.ts';
import { type FileGroup, retryWithTolerance } from '../formats/scan-errors.ts';
import { type Field, findField, type Shape } from '../formats/shape.ts';
import { toPathList } from '../ledger/options.ts';
import { type Inputs, ReadSession } from '../ledger/session.ts';

export interface Label {
  address: string;
  /** 1 is phishing. */
  label: 0 | 1;
  /** The stem of the file that holds this account's graph, where the label file gives one. */
  graph?: string;
}

interface Entry {
  address: string;
  label: string | undefined;
  graph?: string;
  getLocation: () => Promise<string>;
}

export const addressKeys = [
  'address',
  'addresses',
  'account',
  'accountaddress',
  'wallet',
  'walletaddress',
  'addr',
  'id',
  'node',
  'target',
];
export const labelKeys = [
  'label',
  'isphishing',
  'phishing',
  'flag',
  'class',
  'isfraud',
  'fraud',
  'y',
];

const hexDigitFlags = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[0-9a-f]/i.test(String.fromCharCode(code))),
);

/** Has no branch per digit: a regular expression took a third of the time to load a long list. */
export function isHexAddress(text: string): boolean {
  if (text.length !== 42 || !/^[0\\]x/i.test(text)) return false;
  let areDigits = 1;
  for (let index = 2; index < 42; index++) areDigits &= hexDigitFlags[text.charCodeAt(index)] ?? 0;
  return areDigits === 1;
}

export const isUnprefixedAddress = (text: string) =>
  text.length === 40 && isHexAddress(`0x${text}`);

/** Includes a mistyped address, which must not be discarded as a title or a comment. */
const resemblesAddress = (text: string) => /^[0\\]x/i.test(text) || isUnprefixedAddress(text);

export const formatAddressSql = ({ type, sql }: Field) =>
  type === 'BLOB' ? `'0x' || hex(${sql})` : sql;

async function readTable(workspace: Workspace, shape: Shape, file: InputFile): Promise<Entry[]> {
  const table: FileGroup = { shape, files: [file], tolerance: shape.initialTolerance ?? 'regular' };
  const address = findField(shape.fields, addressKeys);
  const label = findField(shape.fields, labelKeys);
  if (!address) return [];
  const fields = label ? [address, label] : [address];
  const rows =
    (await readRegularCsvRows(workspace, shape, file, fields)) ??
    (await retryWithTolerance(table, () =>
      workspace.database.queryRows(`SELECT ${formatAddressSql(address)}, ${label?.sql ?? 'NULL'}
        FROM ${shape.formatRelation([file], fields, table.tolerance)}`),
    ));
  const entries: Entry[] = [];
  rows.forEach((row, index) => {
    const text = row[0]?.trim() ?? '';
    const value = row[1]?.trim();
    const getLocation = () => shape.locateRecord(file, index + 1);
    if ((text || value) && text !== address.name)
      entries.push({ address: text, label: value, getLocation });
  });
  return entries;
}

/** Parses lines that have an address, an optional file stem and an optional label. */
async function readHeaderlessLines(
  { options }: Workspace,
  file: InputFile,
  hasLabels: boolean,
): Promise<Entry[]> {
  const { compression } = await readHead(file, 4, options);
  const entries: Entry[] = [];
  let lineCount = 0;
  for await (const lines of readLines(file, compression)) {
    for (const line of lines) {
      const lineNumber = ++lineCount;
      const getLocation = () => Promise.resolve(`line ${lineNumber}`);
      if (line.includes('\0'))
        throw new TsgnError('INVALID_INPUT', `${file.name} is not UTF-8 text.`);
      const words = line
        .replace(/(^|\s)#.*/, '')
        .split(/[\s,;|"[\]]+/)
        .filter((word) => word !== '');
      const [address, ...rest] = words;
      if (address === undefined) continue;
      if (!hasLabels && words.every(resemblesAddress)) {
        for (const word of words) entries.push({ address: word, label: undefined, getLocation });
      } else {
        entries.push({
          address,
          label: rest.at(-1),
          graph: rest.length === 2 ? rest[0] : undefined,
          getLocation,
        });
      }
    }
  }
  // In a list of hex addresses, any other line before the first address is a title or a header.
  const first = entries.findIndex(({ address }) => isHexAddress(address));
  const isHexList =
    first >= 0 && entries.slice(first).every(({ address }) => resemblesAddress(address));
  return isHexList ? entries.filter(({ address }) => resemblesAddress(address)) : entries;
}

/** Whether `entries` from `readHeaderlessLines` are in fact a table with unrecognized columns. */
function isUnknownTable(
  entries: readonly Entry[],
  header: readonly Field[],
  hasLabels: boolean,
): boolean {
  const [first] = entries;
  if (hasLabels) {
    // A single column beside the address must be the label. Of several, the last need not be.
    const isWide = header.length > 2 && findField(header, addressKeys) !== undefined;
    const hasNoLabel = entries.every(({ label }) => parseLabel(label) === undefined);
    return isWide || (hasNoLabel && !isHexAddress(first?.address ?? ''));
  }
  const isHeaderLine = first?.label !== undefined && /^[a-z_]+$/i.test(first.address + first.label);
  return isHeaderLine && !entries.some(({ address }) => isHexAddress(address));
}

async function readEntries(workspace: Workspace, files: readonly InputFile[], hasLabels: boolean) {
  const isMatch = (fields: readonly Field[]) =>
    findField(fields, addressKeys) !== undefined &&
    (!hasLabels || findField(fields, labelKeys) !== undefined);
  const prober = new Prober(workspace, isMatch);
  const lists = [];
  for (const file of files) {
    const {
      shapes: [shape],
      closestFields,
    } = await prober.probe(file);
    // Only CSV fields are named c0, c1, ... JSON or Parquet with no match cannot be read as lines.
    const hasLines = closestFields.every(({ sql }) => /^c\d+$/.test(sql));
    const entries = shape
      ? await readTable(workspace, shape, file)
      : hasLines
        ? await readHeaderlessLines(workspace, file, hasLabels)
        : [];
    if (entries.length === 0 || (!shape && isUnknownTable(entries, closestFields, hasLabels))) {
      const expected = hasLabels
        ? 'the columns address and label'
        : 'an address column, or one address on each line';
      const columnList =
        closestFields.length > 0
          ? ` Found: ${formatList(closestFields.map(({ name }) => formatValue(name)))}.`
          : '';
      throw new TsgnError(
        'INVALID_INPUT',
        `${file.name} lists no address${hasLabels ? ' with a label' : ''}: it needs ${expected}.${columnList}`,
        { expected },
      );
    }
    lists.push({ file, entries });
  }
  return lists;
}

/** Among hex addresses, any other entry is probably mistyped, and would silently match nothing. */
function warnOfInvalidAddresses(
  options: WarningOptions,
  file: InputFile,
  addresses: string[],
): void {
  const invalidEntries = addresses.filter(
    (text) => !isHexAddress(text) && !isUnprefixedAddress(text),
  );
  if (invalidEntries.length === 0 || invalidEntries.length === addresses.length) return;
  const entries = pluralize(invalidEntries.length, 'entry that is', 'entries that are');
  const examples = formatList(
    invalidEntries.map((text) => formatValue(text)),
    3,
  );
  const message = `${file.name} has ${entries} not 40 hex digits: ${examples}.`;
  emitWarning(options, new TsgnWarning('INCOMPLETE_INPUT', message));
}

export async function readTargets(
  workspace: Workspace & { options: WarningOptions },
  files: readonly InputFile[],
): Promise<string[]> {
  const lists = await readEntries(workspace, files, false);
  return lists.flatMap(({ file, entries }) => {
    const addresses = entries.map(({ address }) => address).filter((address) => address !== '');
    warnOfInvalidAddresses(workspace.options, file, addresses);
    return addresses;
  });
}

/** Reads the addresses of files that list them, or that have an `address` column. */
export function readAddresses(
  inputs: Inputs,
  options: CallOptions & WarningOptions = {},
): Promise<string[]> {
  return ReadSession.use(options, async (session) =>
    readTargets(session, await session.findAuxiliaryFiles(toPathList('inputs', inputs))),
  );
}

export function parseLabel(value: unknown): 0 | 1 | undefined {
  if (value === 0 || value === '0') return 0;
  if (value === 1 || value === '1') return 1;
  const text = String(value).toLowerCase();
  if (/^(1([.,]0+)?(e\+0+)?|true|yes|phishing)$/.test(text)) return 1;
  return /^(0([.,]0+)?(e\+0+)?|false|no|normal|ordinary)$/.test(text) ? 0 : undefined;
}

export async function readLabels(
  workspace: Workspace,
  files: readonly InputFile[],
): Promise<Label[]> {
  const labels: Label[] = [];
  for (const { file, entries } of await readEntries(workspace, files, true)) {
    for (const { address, label: text, graph, getLocation } of entries) {
      const label = parseLabel(text);
      if (label === undefined || address === '') {
        const problem =
          address === ''
            ? 'the address is empty'
            : `the label ${formatValue(text ?? '')} is neither 1 (phishing) nor 0`;
        throw new TsgnError(
          'INVALID_INPUT',
          `${file.name}, ${await getLocation()}: ${problem}. A label file has the columns address and label.`,
        );
      }
      labels.push({ address: addon.canonicalizeAddress(address), label, graph });
    }
  }
  return labels;
}
