// Figure 3: training and detection time as a function of `maxLinks`.

import { train } from '../../detector/train.ts';
import type { GraphSet } from '../../extract/graph-set.ts';
import { range } from '../../util/collections.ts';
import { mapConcurrently } from '../../util/concurrency.ts';
import { createRandom, toShuffled } from '../../util/random.ts';
import { measureMedianMs } from '../durations.ts';
import { formatMarkdownTable } from '../markdown.ts';
import type { ExperimentContext, Section } from './context.ts';

const networks = ['i2bgnn', 'mcgc', 'tegdetector'] as const;
const linkLimits = [100, 500, 1000, 2000];

function sampleGraphs(graphs: GraphSet, count: number, seed: number): GraphSet {
  return graphs.select(toShuffled(range(0, graphs.size), createRandom(seed)).slice(0, count));
}

export async function reproduceFigureThree(context: ExperimentContext): Promise<Section> {
  const { twoHops, callOptions } = context;
  using trainGraphs = sampleGraphs(
    twoHops.graphs,
    Math.round(0.7 * twoHops.graphs.size),
    callOptions.seed,
  );
  using scoredGraphs = sampleGraphs(twoHops.graphs, 100, callOptions.seed + 1);
  const methods = networks.filter((method) => context.methods.includes(method));
  const settings = methods.flatMap((method) =>
    linkLimits.map((maxLinks) => ({ method, maxLinks })),
  );
  const results = await mapConcurrently(settings, 1, (options) => {
    const name = `Time of ${options.method}, ${options.maxLinks} links`;
    return context.getCell(name, twoHops, { threads: callOptions.threads }, async () => {
      const fit = () => train(trainGraphs, { ...callOptions, ...options, epochs: 1 });
      const model = await fit();
      const epochMs = await measureMedianMs(fit, 1);
      const detectionMs = await measureMedianMs(() => model.score(scoredGraphs, callOptions), 9);
      return { ...options, epochMs, detectionMs };
    });
  });
  const tableRows = methods.map((method) => [
    method,
    ...results
      .filter((result) => result.method === method)
      .map(({ epochMs, detectionMs }) => `${epochMs.toFixed(0)}; ${detectionMs.toFixed(1)}`),
  ]);
  return {
    markdown: [
      '## Figure 3: time',
      "tedge/, two hops. Each cell has the milliseconds to slice 70% of the graphs and train for one epoch, and to score 100 accounts. The paper's TEGDetector takes 6.5 times as long to detect as its I2BGNN.",
      formatMarkdownTable(['Most links in a slice', ...linkLimits.map(String)], tableRows),
    ],
    results: { figureThree: results },
  };
}
