import { readFile, stat, writeFile } from 'node:fs/promises';
import type { ModelArrays } from '../estimators/model-arrays.ts';
import type { ExampleSet } from '../methods/core/examples.ts';
import { writeAtomically } from '../runtime/atomic-file.ts';
import { computeDigest } from '../runtime/digest.ts';
import { recordInputs } from '../runtime/file-scope.ts';
import { createReadError, TsgnError } from '../util/errors.ts';
import { formatBytes } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';

export interface Model {
  /** The method's name and options. */
  settings: Record<string, string | number | boolean | undefined>;
  asset: string;
  form: ExampleSet['form'];
  /** Only for `two-hops`. A model without `hubCap` is scored with the default. */
  hubCap?: number;
  /** An account with a higher score is flagged. */
  threshold: number;
  /** An account with fewer transactions gets no score. */
  minTransactions: number;
  arrays: ModelArrays;
}

const format = 'tsgn-model';
const version = 1;
const maxFileBytes = 500e6;
/** The stored form of an unlimited setting, because JSON cannot represent Infinity. */
const storedInfinity = Number.MAX_VALUE;

const arrayTypes = { float64: Float64Array, float32: Float32Array, uint32: Uint32Array };

const mapValues = <From, To>(record: Record<string, From>, mapValue: (value: From) => To) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, mapValue(value)]));

function encodeArray(array: ModelArrays[string]) {
  const type = Object.entries(arrayTypes).find(([, ArrayType]) => array instanceof ArrayType)?.[0];
  return {
    type,
    base64: Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString('base64'),
  };
}

function decodeArray({
  type,
  base64,
}: {
  type: keyof typeof arrayTypes;
  base64: string;
}): ModelArrays[string] {
  const { buffer } = new Uint8Array(Buffer.from(base64, 'base64'));
  return new arrayTypes[type](buffer);
}

export function computeModelDigest({ arrays, settings }: Model): string {
  return computeDigest([settings, ...Object.values(arrays).map(encodeArray)]);
}

export async function writeModel(
  path: string,
  { arrays, settings, ...rest }: Model,
  overwrite: boolean,
): Promise<void> {
  const model = {
    settings: mapValues(settings, (value) => (value === Infinity ? storedInfinity : value)),
    ...rest,
    hubCap: rest.hubCap && Math.min(rest.hubCap, Number.MAX_SAFE_INTEGER),
    arrays: mapValues(arrays, encodeArray),
  };
  const text = JSON.stringify({ format, version, sha256: computeDigest([model]), model });
  if (text.length > maxFileBytes) {
    throw new TsgnError(
      'LIMIT_EXCEEDED',
      msg`The model file would have ${formatBytes(text.length)}; the maximum is ${formatBytes(maxFileBytes)}. Lower ${citeOption('trees')}.`,
      { option: 'trees', expected: `at most ${maxFileBytes} bytes`, received: text.length },
    );
  }
  await writeAtomically(path, overwrite, (tempPath) => writeFile(tempPath, `${text}\n`));
}

/** Returns the model, or the predicate of an error message about the file. */
async function parseModel(text: string): Promise<Model | string> {
  const v = await import('valibot');
  const envelopeSchema = v.object({
    format: v.literal(format),
    version: v.number(),
    sha256: v.unknown(),
    model: v.unknown(),
  });
  const modelSchema = v.object({
    settings: v.record(v.string(), v.union([v.string(), v.number(), v.boolean()])),
    asset: v.string(),
    form: v.picklist(['star', 'net', 'two-hops']),
    hubCap: v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(1))),
    threshold: v.number(),
    minTransactions: v.number(),
    arrays: v.record(
      v.string(),
      v.object({ type: v.picklist(['float64', 'float32', 'uint32']), base64: v.string() }),
    ),
  });
  const file: unknown = JSON.parse(text);
  if (!v.is(envelopeSchema, file)) return 'is not a tsgn model';
  if (file.version !== version)
    return `has format version ${file.version}, and this release reads version ${version}; upgrade tsgn`;
  if (file.sha256 !== computeDigest([file.model])) return 'is damaged: its checksum does not match';
  const { settings, arrays, ...rest } = v.parse(modelSchema, file.model);
  return {
    settings: mapValues(settings, (value) => (value === storedInfinity ? Infinity : value)),
    ...rest,
    arrays: mapValues(arrays, decodeArray),
  };
}

export async function readModel(path: string): Promise<Model> {
  recordInputs([path]);
  let text = '';
  try {
    if ((await stat(path)).size <= maxFileBytes + 1) text = await readFile(path, 'utf8');
  } catch (error) {
    throw createReadError(path, error);
  }
  const result = await parseModel(text).catch(() => 'is not a tsgn model, or is cut or damaged');
  if (typeof result === 'string') throw new TsgnError('INVALID_MODEL', `${path} ${result}.`);
  return result;
}
