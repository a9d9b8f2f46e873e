// Scores one account, and assembles the data of its page.

import type { Detector } from '../detector/detector.ts';
import type { VerdictPolicy } from '../detector/verdict-policy.ts';
import type { Verdict } from '../detector/verdicts.ts';
import type { GraphSet } from '../extract/graph-set.ts';
import type { AttemptsByTarget } from '../investigate/all-asset-attempts.ts';
import type { Blocklist } from '../investigate/blocklist.ts';
import { getSliceBounds } from '../map/slices.ts';
import { listCountedRows } from '../methods/flow/evidence.ts';
import type { CallOptions } from '../runtime/task.ts';
import { getElement, range, selectLargest } from '../util/collections.ts';
import { AccountRows } from './account-rows.ts';
import { createExcerpt } from './excerpt.ts';
import { createInputNotes } from './input-notes.ts';
import { createMappings } from './mappings.ts';
import { createRowTable } from './row-table.ts';
import { rowFlags, type ViewAttempt, type ViewData, type ViewListing } from './view-data.ts';

export interface ViewSettings {
  detector: Detector;
  sliceCount: number;
  maxListedCount: number;
  policy: VerdictPolicy;
  callOptions: CallOptions;
}

/** The drawings include this many of the largest transactions of each reason and each finding. */
const maxCitedCount = 5;

/** Sets the flags of the rows that the verdict and the attempts refer to, and selects some to draw. */
function flagEvidence(rows: AccountRows, verdict: Verdict, attempts: readonly ViewAttempt[]) {
  const citedRows: number[] = [];
  const flagAndCite = (evidenceRows: Uint32Array, flag: number) => {
    rows.setFlag(evidenceRows, flag);
    const edgeRows = evidenceRows.filter((row) => row < rows.edgeCount);
    citedRows.push(...selectLargest(edgeRows, maxCitedCount, (row) => rows.getAmount(row)));
  };
  const reasons = verdict.reasons.map((text, index): ViewData['reasons'][number] => {
    const { logOdds, rowIds } = verdict.evidence?.find((reason) => reason.text === text) ?? {};
    const flag = rowFlags.firstReason << index;
    flagAndCite(rows.findRows(rowIds), flag);
    return { text, logOdds, flag: rowIds?.length ? flag : undefined };
  });
  // Only the exposure in the graph's asset has edges.
  for (const { rowIds } of verdict.exposure ?? [])
    flagAndCite(rows.findRows(rowIds), rowFlags.exposure);
  const lookalikes = new Set<string | undefined>(attempts.map(({ lookalike }) => lookalike));
  const isLookalikeRow = (row: number) => lookalikes.has(rows.findCounterparty(row));
  if (lookalikes.size > 0)
    flagAndCite(Uint32Array.from(range(0, rows.size).filter(isLookalikeRow)), rowFlags.lookalike);
  return { reasons, citedRows };
}

/** Flags the target's edges that are not among `countedRows`. */
function flagUncounted(rows: AccountRows, countedRows: readonly number[]): void {
  const isCounted = new Uint8Array(rows.edgeCount);
  for (const row of countedRows) isCounted[row] = 1;
  rows.setFlag(
    range(0, rows.edgeCount).filter(
      (row) => !isCounted[row] && rows.findCounterparty(row) !== undefined,
    ),
    rowFlags.uncounted,
  );
}

function findListings(addresses: readonly string[], blocklist?: Blocklist): ViewListing[] {
  return (blocklist?.findAll(addresses) ?? []).flatMap((listing, index) =>
    listing ? { address: getElement(addresses, index), ...listing } : [],
  );
}

/** `graphs` has exactly one graph. */
export async function createViewData(
  graphs: GraphSet,
  attemptsByTarget: AttemptsByTarget | undefined,
  settings: ViewSettings,
): Promise<ViewData> {
  const { detector, sliceCount, maxListedCount, policy, callOptions } = settings;
  const { asset } = graphs.provenance;
  const verdict = getElement(
    await detector.scoreGraphs(
      graphs,
      { ...policy, evidenceMode: 'rowIds' },
      callOptions,
      attemptsByTarget,
    ),
    0,
  );
  const attempts = (verdict.poisoning ?? []).map(
    ({ kind, lookalike, genuine, hash, timestamp, payments }) => ({
      kind,
      lookalike,
      genuine,
      hash,
      timestamp,
      payments,
    }),
  );
  const rows = new AccountRows(graphs);
  const { reasons, citedRows } = flagEvidence(rows, verdict, attempts);
  const { method, featureSet } = detector.settings;
  if (method === 'flow')
    flagUncounted(rows, listCountedRows(graphs, 0, featureSet === 'account' ? 'account' : 'flow'));

  const periods = verdict.evidence?.find((reason) => reason.periods)?.periods;
  const bounds = getSliceBounds(graphs, 0, { slices: periods?.length ?? sliceCount });
  const graphExcerpt = createExcerpt(rows.edges, verdict.address, bounds, citedRows);
  const { excerpt, rowLinks, drawnRows } = graphExcerpt;
  for (const [index, slice] of excerpt.slices.entries()) slice.logOdds = periods?.[index]?.logOdds;
  const { table, listedRows } = createRowTable(rows, graphExcerpt, asset, maxListedCount);
  const drawnTransactions = drawnRows.map((row) => {
    const link = getElement(rowLinks, row);
    const [amount, time] = [rows.getAmount(row), rows.getTime(row)];
    return { ...getElement(excerpt.links, link), link, amount, time, row: listedRows.indexOf(row) };
  });

  const { score, threshold, status, history, model } = verdict;
  return {
    ...excerpt,
    asset,
    score,
    threshold,
    status,
    history,
    model,
    reasons,
    mappings: await createMappings(graphs, excerpt, drawnTransactions, callOptions),
    rows: table,
    inputNotes: createInputNotes(graphs, attemptsByTarget?.has(verdict.address) === true),
    listings: findListings(table.addresses, policy.blocklist),
    exposure: verdict.exposure?.map((exposure) => ({ ...exposure, rowIds: undefined })),
    attempts,
  };
}
