import type { WriteVerdictsOptions } from '../index.ts';
import { UsageError } from './usage-error.ts';

interface FormatFlags extends Pick<WriteVerdictsOptions, 'format'> {
  json?: boolean;
  out?: string;
}

/** Returns undefined if the extension of `out` determines the format. */
export function selectFormat({ format, json, out = '' }: FormatFlags): FormatFlags['format'] {
  if (!json) return format;
  if (format === undefined && !/\.(parquet|pq|arrow|feather)$/i.test(out))
    return /\.(jsonl|ndjson)$/i.test(out) ? 'jsonl' : 'json';
  if (format === 'json' || format === 'jsonl') return format;
  throw new UsageError(`--json writes JSON, so it cannot write ${format ?? out}.`);
}
