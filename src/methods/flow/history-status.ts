// Decodes the core's assessment of an account's history.

import { getElement } from '../../util/collections.ts';
import { pluralize } from '../../util/format.ts';
import { calibrationGroups, type HistoryStatus } from '../core/history-status.ts';
import { minTransactions } from '../core/method.ts';

/** The fields of one assessment, in the order of native/binding/assessments.h. */
const fieldCount = 7;

const shortWindowNote = 'history is partial: the input spans only a short time';

// In the order of the core's enums `Completeness` and `PartialCause`.
const completenessValues = ['unknown', 'complete', 'partial'] as const;
const partialNotes = [
  undefined,
  'history is partial: it spends more ether than it is seen to receive',
  'history is partial: the first transaction that it is seen to send has a nonce above 0',
  shortWindowNote,
  "history may be partial: an input stops at its source's row cap, has a next page or omits earlier rows",
] as const;

// In the order of the core's enum `MissingInput`.
const missingInputNotes = [
  undefined,
  'may not be a contract: the input has no call data, so zero-value transactions count as calls, and anyone can send those to an unused address (supply the call data or method column to tell them apart)',
  'not counted: its token transfers, because the input has none of its transactions (pass their export too)',
  'not counted: the calls that it receives, because the input lacks its creation',
] as const;

const shortWindowReason =
  'the input spans too short a time; a verdict needs a day, 30 days for a contract, or the start of the account';

/** Returns the number of counted transactions and the history status of assessment `index`. */
export function readAssessment(
  assessments: Uint32Array,
  index: number,
): { transactionCount: number; history: HistoryStatus } {
  const getField = (field: number) => getElement(assessments, index * fieldCount + field);
  const [transactionCount, ignoredCount] = [getField(0), getField(1)];
  const partialNote = partialNotes[getField(3)];
  const history: HistoryStatus = {
    completeness: getElement(completenessValues, getField(2)),
    calibrationGroup: getElement(calibrationGroups, getField(4)),
    notes: partialNote ? [partialNote] : [],
  };
  if (transactionCount < minTransactions) {
    history.unscoredReason = `${pluralize(transactionCount, 'transaction')} besides incoming dust and self-transfers, and a verdict needs ${minTransactions}`;
  } else if (getField(5) === 0) {
    history.unscoredReason = shortWindowReason;
    if (partialNote === shortWindowNote) history.notes = [];
  }
  const missingInputNote = missingInputNotes[getField(6)];
  if (missingInputNote) history.notes.push(missingInputNote);
  if (ignoredCount > 0)
    history.notes.push(`not counted: ${pluralize(ignoredCount, 'small or round-trip payment')}`);
  return { transactionCount, history };
}
