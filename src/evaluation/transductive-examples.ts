import type { GraphSource } from '../extract/graph-stream.ts';
import { type NetworkOptions, withNetwork } from '../extract/network.ts';
import type { AddressVectorLearner } from '../methods/core/capabilities.ts';
import { collectExamples, type ExampleSet, type LearnOptions } from '../methods/core/examples.ts';
import { describeTargets } from '../methods/embeddings/walk-method.ts';
import { citeOption, msg } from '../util/message.ts';
import { createArgumentError } from '../util/validation.ts';
import type { EvaluatedMethod } from './evaluated-method.ts';

/** Collects a walk method's examples. Its vectors depend on all transactions, and on no label. */
export async function collectTransductiveExamples(
  source: GraphSource,
  method: EvaluatedMethod & AddressVectorLearner,
  options: LearnOptions & NetworkOptions & { test?: unknown },
): Promise<ExampleSet> {
  if (options.test !== undefined) {
    throw createArgumentError(
      msg`${method.settings.method} cannot score the accounts of another network. Pass both sets as inputs, and partition them with ${citeOption('splits')}.`,
      { option: 'test' },
    );
  }
  return await withNetwork(source, options, (graphs, network) =>
    collectExamples(
      graphs,
      {
        describe: (labelled, callOptions) =>
          describeTargets(method, network, labelled, callOptions),
      },
      options,
    ),
  );
}
