import { createMethod, type MethodName, type MethodOptions } from '../methods/registry.ts';
import type { KeyedRows } from '../read/tables/vectors.ts';
import type { CallOptions } from '../runtime/task.ts';
import { citeOption, msg } from '../util/message.ts';
import { createArgumentError } from '../util/validation.ts';
import { adaptCustomMethod, type CustomMethod } from './custom.ts';
import { type EvaluatedMethod, toEvaluatedMethod } from './evaluated-method.ts';
import { type ExternalScores, loadExternalScores, loadExternalVectors } from './external-rows.ts';

export interface EvaluatedMethodOptions extends Omit<MethodOptions, 'method'> {
  /** Default: `flow`, or `handcrafted` if `variant` is set. */
  method?: MethodName | CustomMethod;
  /** Instead of `method`: external vectors, or the path of their file, for the TSGN paper's forest. */
  vectors?: string | KeyedRows;
  /** Instead of `method`: external scores from 0 to 1 or null, verdicts, or the path of their file. */
  scores?: ExternalScores;
}

export async function resolveEvaluatedMethod(
  options: EvaluatedMethodOptions & CallOptions,
): Promise<EvaluatedMethod> {
  const { method, vectors, scores } = options;
  const sources = [method === undefined ? 'variant' : 'method', 'vectors', 'scores'] as const;
  const [first, second] = sources.filter((name) => options[name] !== undefined);
  if (first && second) {
    throw createArgumentError(
      msg`${citeOption(second)} cannot be combined with ${citeOption(first)}.`,
      { option: second },
    );
  }
  if (vectors !== undefined) return await loadExternalVectors(vectors, options);
  if (scores !== undefined) return await loadExternalScores(scores, options);
  if (typeof method === 'object') return adaptCustomMethod(method, options);
  return toEvaluatedMethod(createMethod({ ...options, method }));
}
