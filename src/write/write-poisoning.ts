import type { PoisoningAttempt } from '../investigate/poisoning.ts';
import {
  type RecordBatches,
  type RecordColumn,
  type WriteRecordsOptions,
  writeRecords,
} from './write-records.ts';

type Column = RecordColumn<PoisoningAttempt>;

const createColumn = (
  name: Exclude<keyof PoisoningAttempt, 'isGenuineVerified' | 'payments'>,
  type: Column['type'] = 'text',
): Column => ({ name, type, getCell: (attempt) => attempt[name] });

const columns: Column[] = [
  ...(['victim', 'lookalike', 'genuine', 'kind', 'hash'] as const).map((name) =>
    createColumn(name),
  ),
  createColumn('timestamp', 'float64'),
  createColumn('paid', 'float64'),
  createColumn('paidAsset'),
  createColumn('asset'),
  createColumn('amount', 'float64'),
  createColumn('prefixLength', 'int32'),
  createColumn('suffixLength', 'int32'),
  {
    name: 'isGenuineVerified',
    type: 'int32',
    getCell: (attempt) => Number(attempt.isGenuineVerified),
  },
  {
    name: 'payments',
    type: 'text',
    getCell: ({ payments }) => payments.map(({ amount, asset }) => `${amount} ${asset}`).join('; '),
  },
];

/** Streams batches of attempts, such as those of `findPoisoningBatches`, to `options.out`. */
export function writePoisoning(
  batches: RecordBatches<PoisoningAttempt>,
  options: WriteRecordsOptions,
): Promise<void> {
  return writeRecords(batches, () => ({ columns }), options);
}
