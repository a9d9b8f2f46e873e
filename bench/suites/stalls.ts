// The longest event loop stall of each call, and the latency of an abort.

import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';
import * as tsgn from 'tsgn';
import { tableTwo } from '../../src/reproduce/tsgn/published.ts';
import { writeSyntheticSet } from '../../src/reproduce/tsgn/synthetic-sets.ts';
import { getElement } from '../../src/util/collections.ts';
import type { Context } from '../context.ts';
import { formatDuration, printHeader, printRow } from '../table.ts';

type Call<Result> = (options: tsgn.CallOptions) => Promise<Result>;

/** Runs `call` to completion once, and then aborts it at four points of its first two seconds. */
async function measureCall<Result>(name: string, call: Call<Result>): Promise<Result> {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  await setTimeout(5);
  const start = performance.now();
  const result = await call({});
  const totalMs = performance.now() - start;
  await setTimeout(5);
  delays.disable();

  const abortLatencies: number[] = [];
  for (const fraction of [0.05, 0.25, 0.5, 0.75]) {
    const afterMs = Math.ceil(fraction * Math.min(totalMs, 2000));
    const due = performance.now() + afterMs;
    await call({ signal: AbortSignal.timeout(afterMs) }).catch((error: unknown) => {
      if (!(error instanceof tsgn.TsgnError && error.code === 'ABORTED')) throw error;
      abortLatencies.push(performance.now() - due);
    });
  }
  printRow(
    name,
    ...[totalMs, delays.max / 1e6, Math.max(...abortLatencies)].map((ms) =>
      formatDuration(ms / 1000),
    ),
  );
  return result;
}

export async function runStallsSuite({ dataDirectory, tempDirectory }: Context): Promise<void> {
  const directory = dataDirectory
    ? join(dataDirectory, 'etherg', 'Ethereum6_TN')
    : join(tempDirectory, 'stalls');
  if (!dataDirectory) await writeSyntheticSet(directory, getElement(tableTwo, 5), 6);
  const labels = dataDirectory && join(dataDirectory, 'etherg', 'label6.Label');
  printHeader(
    dataDirectory ? 'EtherG6' : 'Synthetic6',
    'Call',
    'Takes',
    'Longest stall',
    'Longest wait for an abort',
  );
  const graphs = await measureCall('Read', (callOptions) =>
    tsgn.readGraphs(directory, { ...callOptions, perFile: true, labels }),
  );
  for (const variant of ['tsgn', 'temporal'] as const)
    await measureCall(`Build ${variant}`, (callOptions) =>
      tsgn.buildTsgn(graphs, { ...callOptions, variant }),
    );
  await measureCall('Ten features, five variants', (callOptions) =>
    tsgn.computeFeatures(graphs, callOptions),
  );
  if (!dataDirectory) return;
  await measureCall('Flow features', (callOptions) =>
    tsgn.computeFlowFeatures(graphs, callOptions),
  );
  await measureCall('Train flow', (callOptions) =>
    tsgn.train(graphs, { ...callOptions, method: 'flow' }),
  );
  for (const method of ['diffpool', 'u2gnn'] as const) {
    await measureCall(`Train ${method}, one epoch`, (callOptions) =>
      tsgn.train(graphs, { ...callOptions, method, variant: 'multiple', epochs: 1 }),
    );
  }
}
