// Evaluates vectors or scores that were computed outside this library.

import type { Verdict } from '../detector/verdicts.ts';
import { joinRows } from '../estimators/rows.ts';
import type { GraphInfo } from '../extract/graph-set.ts';
import { checkAddresses } from '../extract/selection.ts';
import { keepAllItems, randomSplitDefaults } from '../methods/core/method.ts';
import { createForestScorer, type VectorForestOptions } from '../methods/core/pca-forest.ts';
import { type KeyedRows, readScores, readVectors, type ScoreRows } from '../read/tables/vectors.ts';
import { addon, type Matrix } from '../runtime/addon/index.ts';
import type { CallOptions } from '../runtime/task.ts';
import { TsgnError } from '../util/errors.ts';
import { citeOption, msg } from '../util/message.ts';
import { createArgumentError, createOptionError } from '../util/validation.ts';
import { checkScore } from './custom.ts';
import type { EvaluatedMethod } from './evaluated-method.ts';
import { resolveForestSettings } from './vector-forest.ts';

type Options = VectorForestOptions & CallOptions & { splits?: unknown };

const isSameNumber = (a: number, b: number | undefined) => a === b || Object.is(a, b);

/** Returns a function that looks up the rows of graphs by their names, or else by their targets. */
function indexRows(
  noun: 'vector' | 'score',
  rows: KeyedRows,
  options: Options,
): (graphs: readonly GraphInfo[], splitId: number) => Matrix {
  const option = `${noun}s`;
  const names = checkAddresses(`${option}.graphs`, rows?.graphs);
  const { splits, width = 1 } = rows;
  const valueCount = names.length * width;
  if (rows.values?.length !== valueCount)
    throw createOptionError(`${option}.values.length`, String(valueCount), rows.values?.length);
  if (splits && splits.length !== names.length)
    throw createOptionError(`${option}.splits.length`, String(names.length), splits.length);
  // Rows that were fitted to other splits than the evaluation's would leak its test labels.
  if (splits && options.splits === undefined) {
    throw createArgumentError(
      msg`The ${option} differ by split, so ${citeOption('splits')} must be set to those splits.`,
      { option: 'splits' },
    );
  }
  const values = Float64Array.from(rows.values);
  const getKey = (name: string, splitId: number | undefined) =>
    splits ? `${name} in split ${splitId}` : name;
  const rowByKey = new Map<string, Float64Array>();
  for (const [index, name] of names.entries()) {
    const key = getKey(name, splits?.[index]);
    const row = values.subarray(index * width, (index + 1) * width);
    if (rowByKey.get(key)?.some((value, column) => !isSameNumber(value, row[column]))) {
      const message = `${key} has two different ${option}. Give each a different split.`;
      throw new TsgnError('INVALID_INPUT', message, { option });
    }
    rowByKey.set(key, row);
  }
  return (graphs, splitId) =>
    joinRows(
      graphs.map(({ name, target = name }) => {
        const row =
          rowByKey.get(getKey(addon.canonicalizeAddress(name), splitId)) ??
          rowByKey.get(getKey(target, splitId));
        if (row) return row;
        const remedy = splits
          ? msg` Set ${citeOption('splits')} to the splits that the ${option} were computed for.`
          : '';
        const message = msg`There is no ${noun} for ${getKey(name, splitId)}.${remedy}`;
        throw new TsgnError('INVALID_INPUT', message, { option });
      }),
    );
}

const commonMembers = {
  evaluationDefaults: randomSplitDefaults,
  sharesFit: true,
  describe: async ({ graphs }) => keepAllItems([...graphs]),
} satisfies Partial<EvaluatedMethod<GraphInfo>>;

export async function loadExternalVectors(
  source: string | KeyedRows,
  options: Options,
): Promise<EvaluatedMethod<GraphInfo>> {
  const settings = resolveForestSettings(options);
  const rows = typeof source === 'string' ? await readVectors(source, options) : source;
  const findRows = indexRows('vector', rows, options);
  return {
    ...commonMembers,
    settings: { method: 'vectors' },
    computeVectors: async (items, { id }) => findRows(items, id),
    fitSplit: ({ id, train, labels, test }, _, callOptions) =>
      createForestScorer(findRows(train, id), labels, findRows(test, id), settings, callOptions),
  };
}

/** A path, rows in which null marks an account without a score, or the result of `Detector.score`. */
export type ExternalScores = string | ScoreRows | readonly Pick<Verdict, 'address' | 'score'>[];

const isVerdictList = (source: unknown): source is readonly Pick<Verdict, 'address' | 'score'>[] =>
  Array.isArray(source);

async function toScoreRows(source: ExternalScores, options: Options): Promise<ScoreRows> {
  if (typeof source === 'string') return await readScores(source, options);
  if (!isVerdictList(source)) return source;
  return {
    graphs: source.map((verdict) => verdict?.address),
    values: source.map((verdict) => verdict?.score),
  };
}

export async function loadExternalScores(
  source: ExternalScores,
  options: Options,
): Promise<EvaluatedMethod<GraphInfo>> {
  const rows = await toScoreRows(source, options);
  const values = Array.from(rows?.values ?? [], (score, index) =>
    score === null ? NaN : checkScore('scores', `The score of ${rows.graphs?.[index]}`, score),
  );
  const findRows = indexRows('score', { ...rows, values, width: 1 }, options);
  return {
    ...commonMembers,
    settings: { method: 'scores' },
    computeVectors: async () => undefined,
    async fitSplit({ id, test }) {
      const scores = findRows(test, id).values;
      return async () => scores;
    },
  };
}
