import { joinRows } from '../estimators/rows.ts';
import { GraphSet } from '../extract/graph-set.ts';
import { keepAllItems, randomSplitDefaults } from '../methods/core/method.ts';
import { createForestScorer, type VectorForestOptions } from '../methods/core/pca-forest.ts';
import { type CallOptions, omitProgress, throwIfAborted } from '../runtime/task.ts';
import { formatValue } from '../util/format.ts';
import { createArgumentError, createOptionError } from '../util/validation.ts';
import type { EvaluatedMethod } from './evaluated-method.ts';
import { resolveForestSettings } from './vector-forest.ts';

/** Returns a phishing score from 0 to 1 for each item. */
// The method syntax makes `Item` bivariant, so that `evaluate` accepts any `CustomMethod`.
export type CustomScorer<Item> = {
  score(items: Item[]): ArrayLike<number> | Promise<ArrayLike<number>>;
}['score'];

/** A user-defined method for `evaluate`. `Item` is its representation of a graph. */
export interface CustomMethod<Item = unknown> {
  name: string;
  /** Returns one item for each graph. Runs before the split and without labels, so must not fit. */
  describe(graphs: GraphSet, options: CallOptions): Item[] | Promise<Item[]>;
  /** Fits to one split's training items. Without `fit`, items are vectors for the paper's forest. */
  fit?(
    items: Item[],
    labels: Uint8Array,
    options: CallOptions & { seed: number },
  ): CustomScorer<Item> | Promise<CustomScorer<Item>>;
}

/** The error "`subject` must be `expected`, received `received`." about a part of `option`. */
function createValueError(option: string, subject: string, expected: string, received: unknown) {
  const message = `${subject} must be ${expected}, received ${formatValue(received)}.`;
  return createArgumentError(message, { option, expected, received });
}

/** `subject` names the score, which comes from `option`, in the error message. */
export function checkScore(option: string, subject: string, score: unknown): number {
  if (typeof score === 'number' && score >= 0 && score <= 1) return score;
  throw createValueError(option, subject, 'from 0 to 1', score);
}

function omitLabels({ handle, transactionCounts, graphs, provenance }: GraphSet): GraphSet {
  const unlabelled = graphs.map((graph) => ({ ...graph, label: undefined }));
  return new GraphSet({ handle, transactionCounts }, unlabelled, {
    ...provenance,
    isLabelled: false,
  });
}

function toVector(methodName: string, item: unknown): Float64Array {
  const isList = Array.isArray(item) || (ArrayBuffer.isView(item) && Symbol.iterator in item);
  if (isList) return Float64Array.from(Array.from<unknown>(Object(item)), Number);
  const subject = `${methodName} has no fit, so each item from its describe`;
  throw createValueError('method', subject, 'an array of numbers', item);
}

export function adaptCustomMethod(
  method: CustomMethod,
  options: VectorForestOptions,
): EvaluatedMethod {
  if (typeof method?.name !== 'string' || typeof method.describe !== 'function')
    throw createOptionError('method', 'a name, or an object with name and describe', method);
  const { name } = method;
  const forestSettings = resolveForestSettings(options);
  const toMatrix = (items: readonly unknown[]) =>
    joinRows(items.map((item) => toVector(name, item)));
  const checkLength = (subject: string, result: ArrayLike<unknown>, length: number) => {
    if (result?.length !== length)
      throw createValueError('method', `The length of ${subject}`, String(length), result?.length);
  };
  return {
    settings: { method: name },
    evaluationDefaults: randomSplitDefaults,
    sharesFit: method.fit === undefined,
    computeVectors: async (items) => (method.fit ? undefined : toMatrix(items)),

    async describe(graphs, callOptions) {
      const items = await method.describe(omitLabels(graphs), omitProgress(callOptions));
      checkLength(`the items from describe of ${name}`, items, graphs.size);
      return keepAllItems(items);
    },

    async fitSplit({ train, labels, test }, seed, callOptions) {
      if (!method.fit) {
        const [trainRows, testRows] = [toMatrix(train), toMatrix(test)];
        return createForestScorer(trainRows, labels, testRows, forestSettings, callOptions);
      }
      throwIfAborted(callOptions);
      const score = await method.fit([...train], labels, { ...omitProgress(callOptions), seed });
      if (typeof score !== 'function') {
        const expected = 'a function from items to scores';
        throw createValueError('method', `The result of fit of ${name}`, expected, score);
      }
      return async () => {
        const scores = await score([...test]);
        checkLength(`the scores of ${name}`, scores, test.length);
        return Float64Array.from(scores, (value) =>
          checkScore('method', `A score of ${name}`, value),
        );
      };
    },
  };
}
