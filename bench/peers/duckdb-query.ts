// Runs the SQL statement in its argument, so that DuckDB can be timed as a process.

import { runQuery } from '../duckdb.ts';

await runQuery(process.argv[2] ?? '');
