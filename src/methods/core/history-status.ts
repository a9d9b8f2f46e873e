/** Whether an account's rows are its entire history. */
export type Completeness = 'complete' | 'partial' | 'unknown';

/** The kinds of input that have separate thresholds, in the order of the core's enum. */
export const calibrationGroups = ['default', 'etherOnly', 'partial'] as const;
export type CalibrationGroup = (typeof calibrationGroups)[number];

/** What a method found out about the extent of an account's history. */
export interface HistoryStatus {
  completeness: Completeness;
  calibrationGroup: CalibrationGroup;
  /** Present if the history is too short for a score. */
  unscoredReason?: string;
  /** Remarks that follow the verdict's reasons. */
  notes: string[];
}
