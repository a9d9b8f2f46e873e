export function quoteLiteral(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Formats a list as one JSON literal, which DuckDB parses far faster than a literal for each item. */
export function formatTextList(texts: readonly (string | null)[]): string {
  return `from_json(${quoteLiteral(JSON.stringify(texts))}, '["VARCHAR"]')`;
}

/** Formats a list of paths for DuckDB's readers, with the glob characters `*`, `?` and `[` escaped. */
export function formatPathList(files: readonly { path: string }[]): string {
  return formatTextList(files.map(({ path }) => path.replaceAll(/[*?[]/g, '[$&]')));
}
