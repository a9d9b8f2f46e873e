/** A column's type: a scalar by its SQL name, a list or a struct. Only a DECIMAL has its arguments. */
export type ColumnType = string | { item: ColumnType } | { fields: Map<string, ColumnType> };

/** Parses a DuckDB type name, such as `STRUCT("to" VARCHAR, gas DECIMAL(38,0))[]`. */
export function parseColumnType(text: string): ColumnType {
  const tokens = text.match(/"(?:[^"]|"")*"|'(?:[^']|'')*'|\[\d*\]|[(),]|[^\s"'()[,]+/g) ?? [];
  let tokenIndex = 0;
  const acceptToken = (token: string) => tokens[tokenIndex] === token && ++tokenIndex > 0;

  const readFields = () => {
    const fields = new Map<string, ColumnType>();
    do {
      const name = tokens[tokenIndex++] ?? '';
      fields.set(name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name, readType());
    } while (acceptToken(','));
    acceptToken(')');
    return { fields };
  };

  const readType = (): ColumnType => {
    const name = tokens[tokenIndex++] ?? '';
    let type: ColumnType = name === 'STRUCT' && acceptToken('(') ? readFields() : name;
    // A scan of several files casts each to the first one's type, which could round a DECIMAL.
    if (name === 'DECIMAL') type = name + tokens.slice(tokenIndex, tokenIndex + 5).join('');
    // Skip the remaining keywords and type arguments, such as those of MAP.
    for (let depth = 0; tokenIndex < tokens.length; tokenIndex++) {
      const token = tokens[tokenIndex] ?? '';
      if (depth === 0 && (token === ',' || token === ')')) break;
      depth += Number(token === '(') - Number(token === ')');
      if (depth === 0 && token.startsWith('[')) type = token === '[]' ? { item: type } : 'ARRAY';
    }
    return type;
  };
  return readType();
}
