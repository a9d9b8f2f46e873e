export function formatMarkdownTable(
  header: readonly string[],
  rows: readonly (readonly (string | number)[])[],
): string {
  return [header, header.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}

/** Formats a measured value to one decimal, followed by the published value in parentheses. */
export function formatComparison(measured: number, published: number | undefined): string {
  const text = measured.toFixed(1).replace('-0.0', '0.0');
  return published === undefined ? text : `${text} (${published.toFixed(1)})`;
}
