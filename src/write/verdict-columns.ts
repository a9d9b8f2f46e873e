// The columns of a verdict table, which are the same in CSV, Parquet and Arrow.

import type { Verdict } from '../detector/verdicts.ts';
import { formatExposure } from '../investigate/exposure.ts';
import type { RecordColumn } from './write-records.ts';

type VerdictColumn = RecordColumn<Verdict>;

export const joinReasons = ({ reasons }: Verdict) => (reasons.length > 0 ? reasons.join('; ') : '');

const scoreColumns: VerdictColumn[] = [
  { name: 'address', type: 'text', getCell: ({ address }) => address },
  { name: 'score', type: 'float64', getCell: ({ score }) => score },
  { name: 'status', type: 'text', getCell: ({ status }) => status },
  { name: 'reasons', type: 'text', getCell: joinReasons },
  { name: 'threshold', type: 'float64', getCell: ({ threshold }) => threshold },
  { name: 'history', type: 'text', getCell: ({ history }) => history },
  { name: 'model', type: 'text', getCell: ({ model }) => model },
];

const createExposureColumn = (
  name: string,
  field: 'received' | 'receivedShare' | 'sent' | 'sentShare',
): VerdictColumn => ({
  name,
  type: 'float64',
  getCell({ exposure }) {
    if (!exposure) return null;
    const [first] = exposure;
    return first?.isGraphAsset ? first[field] : 0;
  },
});

/** The numbers are in the graph's asset, and the last column describes every asset. */
export const blocklistColumns: VerdictColumn[] = [
  { name: 'list', type: 'text', getCell: ({ listing }) => listing?.list ?? null },
  { name: 'category', type: 'text', getCell: ({ listing }) => listing?.category ?? null },
  createExposureColumn('exposureReceived', 'received'),
  createExposureColumn('exposureReceivedShare', 'receivedShare'),
  createExposureColumn('exposureSent', 'sent'),
  createExposureColumn('exposureSentShare', 'sentShare'),
  {
    name: 'exposure',
    type: 'text',
    getCell: ({ exposure }) => exposure?.flatMap(formatExposure).join('; ') ?? null,
  },
];

/** Whether `verdict` is from a call with a block list. A table's first verdict decides its columns. */
export const isScreened = (verdict: Verdict | undefined) => verdict?.exposure !== undefined;

export const getVerdictColumns = (firstVerdict: Verdict | undefined) =>
  isScreened(firstVerdict) ? [...scoreColumns, ...blocklistColumns] : scoreColumns;

const isVerdict = (value: Partial<Verdict> | undefined) =>
  typeof value?.address === 'string' &&
  Array.isArray(value.reasons) &&
  typeof value.model === 'string';

export const isVerdictList = (value: unknown): value is readonly Verdict[] =>
  Array.isArray(value) && value.every(isVerdict);
