import { type EvaluateOptions, evaluate } from '../../evaluation/evaluate.ts';
import type { GraphSet } from '../../extract/graph-set.ts';
import { readGraphs } from '../../extract/graph-stream.ts';
import { variants } from '../../map/variants.ts';
import { omitProgress } from '../../runtime/task.ts';
import { checkChoice } from '../../util/validation.ts';
import { measureGraphs } from '../../write/write-graphs.ts';
import { type CellStore, computeGraphDigest } from '../cell-store.ts';
import { getStudyCallOptions, type StudyOptions, type StudyResult } from '../study.ts';
import { type PaperMethod, paperMethods } from './published.ts';
import { checkSets, findSet } from './sets.ts';
import { type CellResult, getApplicableChoices, getEvaluateOptions } from './settings.ts';
import { formatTables } from './tables.ts';

async function measureCell(graphs: GraphSet, options: EvaluateOptions) {
  const { graphs: graphCount, f1, accuracy, runs } = await evaluate(graphs, options);
  return {
    graphs: graphCount,
    f1,
    accuracy,
    runs: runs.map((run) => ({ f1: run.f1, accuracy: run.accuracy })),
  };
}

async function* evaluateSet(
  { set, directory, labels }: ReturnType<typeof findSet>,
  methods: readonly PaperMethod[],
  cells: CellStore,
  options: StudyOptions,
): AsyncGenerator<CellResult> {
  const callOptions = getStudyCallOptions(options);
  using graphs = await readGraphs(directory, {
    ...omitProgress(callOptions),
    perFile: true,
    labels,
  });
  const digest = await computeGraphDigest(graphs);
  for (const variant of variants) {
    const { nodes } = await measureGraphs(graphs, {
      ...omitProgress(callOptions),
      variant,
      maxEdges: Infinity,
    });
    for (const method of methods) {
      const baseSettings = getEvaluateOptions(method, variant, nodes, options.full === true);
      for (const choice of getApplicableChoices(method, variant)) {
        const settings = { ...baseSettings, ...choice.options };
        const name = [`EtherG${set}`, `${method} on ${variant}`, choice.name ?? []]
          .flat()
          .join(', ');
        const measured = await cells.get(
          name,
          { data: digest, seed: callOptions.seed, ...settings },
          () => measureCell(graphs, { ...callOptions, ...settings }),
        );
        yield { set, method, variant, choice: choice.name, settings, ...measured };
      }
    }
  }
}

export async function runTsgnStudy(cells: CellStore, options: StudyOptions): Promise<StudyResult> {
  const { seed } = getStudyCallOptions(options);
  const methods = [...new Set(options.methods ?? paperMethods)].map((method) =>
    checkChoice('methods', method, paperMethods),
  );
  const sets = checkSets(options.sets).map((set) => findSet(options.data, set));
  const results: CellResult[] = [];
  for (const set of sets)
    for await (const result of evaluateSet(set, methods, cells, options)) results.push(result);
  return { markdown: formatTables(results), results: { seed, cells: results } };
}
