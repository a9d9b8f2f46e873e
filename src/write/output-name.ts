// The parts of an output's file name: the extension, which selects the format, and the shard suffix.

import { extname } from 'node:path';
import { type GraphSource, GraphStream } from '../extract/graph-stream.ts';
import { checkOutput, type TextOutput } from '../sinks/text-output.ts';
import type { TsgnError } from '../util/errors.ts';
import { citeOption, msg } from '../util/message.ts';
import { checkChoice, createArgumentError } from '../util/validation.ts';

/** Extensions that imply a file format to other programs. Any other extension gets CSV. */
const knownExtensionPattern =
  /^(csv|tsv|jsonl?|parquet|np[yz]|xlsx?|ods|feather|arrow|html|xml|gz|zst|bz2|xz|zip)$/;

/** Returns `format` if it is set, else the format of the extension of `out`, else CSV. */
export function resolveFormat<const Format extends string>(
  { out, format }: { out: TextOutput['out']; format?: unknown },
  formats: readonly Format[],
): Format {
  checkOutput(out);
  if (format !== undefined) return checkChoice('format', format, formats);
  const extension = typeof out === 'string' ? extname(out).slice(1).toLowerCase() : '';
  const canonical = extension
    .replace(/^ndjson$/, 'jsonl')
    .replace(/^pq$/, 'parquet')
    .replace(/^feather$/, 'arrow');
  const impliedFormat = knownExtensionPattern.test(canonical) ? canonical : 'csv';
  const match = formats.find((candidate) => candidate === impliedFormat);
  if (match) return match;
  const extensions = formats.map((name) => `.${name}`).join(', ');
  const expected = `a path that ends in ${extensions.replace(/,(?!.*,)/, ' or')}`;
  throw createArgumentError(
    msg`${citeOption('out')} must be ${expected}, received the extension .${extension}.`,
    { option: 'out', expected, received: out },
  );
}

export function createStreamFormatError(format: string): TsgnError {
  return createArgumentError(
    msg`${citeOption('format', format)} cannot be written to a stream. Set ${citeOption('out')} to a file path.`,
    { option: 'out', expected: 'a file path' },
  );
}

/** Returns `out` for a `format` that cannot be written to a stream, and throws if it is one. */
export function requireFilePath(out: TextOutput['out'], format: string): string {
  if (typeof out !== 'string') throw createStreamFormatError(format);
  return out;
}

/** Returns a suffix such as "-2-of-8" if `source` is a shard, and an empty string otherwise. */
export function getShardSuffix(source: GraphSource): string {
  const shard = source instanceof GraphStream ? source.shard : undefined;
  return shard ? `-${shard.index}-of-${shard.count}` : '';
}

export function insertShardSuffix(path: string, shardSuffix: string): string {
  const extension = extname(path);
  return path.slice(0, path.length - extension.length) + shardSuffix + extension;
}
