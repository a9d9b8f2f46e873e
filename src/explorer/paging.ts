// Paginates an account's transactions by block number, because page numbers reach only 10,000 rows.
// A page may end inside a block, and a server may silently cap the page size. The last block of each
// page is therefore requested again, and a short page is final only if a longer page preceded it.

import { isDeepStrictEqual } from 'node:util';
import type { ExplorerRow } from './responses.ts';

interface PageQuery extends Record<string, number> {
  startblock: number;
  endblock: number;
  page: number;
  offset: number;
}

/** Describes why the well-formed page `rows` is inconsistent, or returns undefined if it is valid. */
export type PageValidator = (rows: ExplorerRow[]) => string | undefined;
export type PageFetcher = (query: PageQuery, validatePage: PageValidator) => Promise<ExplorerRow[]>;

/** The maximum page size of Etherscan's free plan. */
const pageSize = 1000;
const maxBlockNumber = 2 ** 31 - 1;

function validateBlockOrder(
  rows: ExplorerRow[],
  { startblock, endblock }: PageQuery,
): string | undefined {
  const isOrdered = rows.every(
    ({ blockNumber }, index) =>
      blockNumber >= (rows[index - 1]?.blockNumber ?? startblock) && blockNumber <= endblock,
  );
  return isOrdered ? undefined : 'the server ignores the sort order or the block range';
}

/** Fetches the pages after `firstPage`, all of whose rows are in `block`. */
async function* fetchRemainingBlockPages(
  fetchPage: PageFetcher,
  block: number,
  firstPage: ExplorerRow[],
): AsyncGenerator<ExplorerRow[]> {
  let lastPage = firstPage;
  for (let page = 2; lastPage.length === firstPage.length; page++) {
    const query = { startblock: block, endblock: block, page, offset: firstPage.length };
    const previousPage = lastPage;
    lastPage = await fetchPage(query, (rows) =>
      isDeepStrictEqual(rows, previousPage)
        ? 'the server ignores the page number'
        : validateBlockOrder(rows, query),
    );
    yield lastPage;
  }
}

/** Yields every row exactly once, oldest first. */
export async function* fetchAllPages(fetchPage: PageFetcher): AsyncGenerator<ExplorerRow[]> {
  let startblock = 0;
  let maxPageLength = 0;
  /** The number of rows of `startblock` that the previous page contained. */
  let minStartBlockRowCount = 0;
  for (;;) {
    const query = { startblock, endblock: maxBlockNumber, page: 1, offset: pageSize };
    const hasExpectedRows = (page: ExplorerRow[]) =>
      minStartBlockRowCount === 0 || page[minStartBlockRowCount - 1]?.blockNumber === startblock;
    const rows = await fetchPage(
      query,
      (page) =>
        validateBlockOrder(page, query) ??
        (hasExpectedRows(page)
          ? undefined
          : `the server omits rows of block ${startblock} that it returned before`),
    );
    const block = rows.at(-1)?.blockNumber;
    if (block === undefined || rows.length < maxPageLength) {
      yield rows;
      return;
    }
    maxPageLength = rows.length;
    const completeBlockRows = rows.filter(({ blockNumber }) => blockNumber < block);
    if (completeBlockRows.length > 0) {
      yield completeBlockRows;
      [startblock, minStartBlockRowCount] = [block, rows.length - completeBlockRows.length];
    } else {
      yield rows;
      yield* fetchRemainingBlockPages(fetchPage, block, rows);
      [startblock, minStartBlockRowCount] = [block + 1, 0];
    }
  }
}
