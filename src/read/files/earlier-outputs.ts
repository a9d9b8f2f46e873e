// Recognizes this library's own results among the files of an input directory or glob. It matches
// contents, since a result may have been renamed or redirected, and its path may now hold a ledger.

import { QueryError } from '../../duckdb/database.ts';
import { formatPathList } from '../../duckdb/sql.ts';
import { getElement } from '../../util/collections.ts';
import { hasParquetMagic, readPrefixes } from './bytes.ts';
import type { InputFile } from './input-files.ts';
import type { Workspace } from './workspace.ts';

const headBytes = 256;

/** The first columns of each table that is written as CSV or Parquet. */
const headerPatterns = [
  /^address,score,status,reasons[,\n]/,
  /^graph,variant,nodes,edges,/,
  /^graph,lifePayments,/,
  /^graph(\n|,v0[,\n])/,
  /^graph,node,(address|from,to,amount,timestamp)\n/,
  /^graph,source,target,weight[,\n]/,
  /^graph,address,label,targetNode,/,
  /^graph,measure,size,reason\n/,
  /^index,graph,address,label\n/,
  /^address,hops,received,remaining,/,
  /^hash,from,to,amount,carried,/,
  /^split,address,part\n/,
  /^repeat,split,graph,address,label,score\n/,
];

const contentPatterns = [
  ...headerPatterns,
  /^(\[\n)?\{"address":"(\\.|[^"\\])*","score":[^,]+,"status":"/,
  /^(\[\n)?\{"graph":"(\\.|[^"\\])*","(variant":"\w+","nodes|vector|lifePayments)":/,
  /^(\[\n)?\{"address":"(\\.|[^"\\])*","hops":\d+,"received":/,
  /^(\[\n)?\{"hash":[^,]+,"from":"[^"]*","to":"[^"]*","amount":[^,]+,"carried":/,
  /^\[\n\]\n$/,
  /^\{\s*"format": ?"tsgn-/,
  /^<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<meta http-equiv="Content-Sec/,
  /^ARROW1[^]*\0tsgn-output\0/,
  /^tsgn-monitor \d+\n/,
];
const contentPattern = new RegExp(contentPatterns.map(({ source }) => source).join('|'));

/** The files of a TUDataset, which have no header, and formats that never hold a ledger. */
const pathPattern =
  /[/\\]raw[/\\][^/\\]+_(A|(edge|node|graph)_(attributes|labels|indicator))\.txt$|\.(gexf|npy|onnx)$/;

async function findParquetOutputs(
  { database }: Workspace,
  files: readonly InputFile[],
): Promise<InputFile[]> {
  if (files.length === 0) return [];
  const rows = await database
    .queryRows(`SELECT file_name, string_agg(name, ',' ORDER BY column_id)
      FROM parquet_schema(${formatPathList(files)}) WHERE type IS NOT NULL GROUP BY file_name`)
    .catch((error: unknown) => {
      // The Parquet probe reports a corrupt file later, with its name.
      if (error instanceof QueryError) return [];
      throw error;
    });
  const paths = new Set(
    rows
      .filter(([, header]) => headerPatterns.some((pattern) => pattern.test(`${header}\n`)))
      .map(([path]) => path),
  );
  return files.filter(({ path }) => paths.has(path));
}

/** Returns the results of earlier runs among `files`. Explicitly named files are never included. */
export async function findEarlierOutputs(
  workspace: Workspace,
  files: readonly InputFile[],
): Promise<Set<InputFile>> {
  const candidates = files.filter(({ isExplicit }) => !isExplicit);
  if (candidates.length === 0) return new Set();
  const prefixes = await readPrefixes(candidates, headBytes, workspace.options);
  const heads = prefixes.map((start) => start.toString('latin1'));
  const parquetFiles = candidates.filter((_, index) =>
    hasParquetMagic(getElement(prefixes, index)),
  );
  return new Set([
    ...candidates.filter(
      ({ path }, index) => contentPattern.test(getElement(heads, index)) || pathPattern.test(path),
    ),
    ...(await findParquetOutputs(workspace, parquetFiles)),
  ]);
}
