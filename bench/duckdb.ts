import duckdb from '@duckdb/node-bindings';

/** Runs `sql` on a new in-memory database, with DuckDB's default settings. */
export async function runQuery(sql: string): Promise<void> {
  const database = await duckdb.open();
  const connection = await duckdb.connect(database);
  await duckdb.query(connection, sql);
  duckdb.disconnect_sync(connection);
  duckdb.close_sync(database);
}
