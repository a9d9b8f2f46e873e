import type { GraphSet } from '../extract/graph-set.ts';
import { addon, type NativePlan } from '../runtime/addon/index.ts';
import { type CallOptions, omitProgress, runTask } from '../runtime/task.ts';
import { TsgnError } from '../util/errors.ts';
import { formatCount } from '../util/format.ts';
import { type Message, msg } from '../util/message.ts';
import { type Shape, toNativeShape } from './shape.ts';
import { checkMapping, hasAddressNodes, type WeightName } from './variants.ts';

/** Indexes the graphs and counts their edges, calls `use` with the plan, and then releases it. */
export async function withPlan<T>(
  graphs: GraphSet,
  shape: Shape,
  weight: WeightName,
  options: CallOptions,
  use: (plan: NativePlan) => T | Promise<T>,
): Promise<T> {
  const plan = await runTask('map', omitProgress(options), (task) =>
    addon.planGraphs(task, graphs.handle, toNativeShape(shape, graphs), weight),
  );
  try {
    return await use(plan);
  } finally {
    addon.release(plan.handle);
  }
}

/** Creates LIMIT_EXCEEDED for `edgeCount` edges, with the edge counts of the smaller variants. */
export async function createEdgeLimitError(
  graphs: GraphSet,
  { variant }: Shape,
  edgeCount: number,
  reason: string | Message,
  options: CallOptions,
): Promise<TsgnError> {
  const candidates = (['temporal', 'tn'] as const).filter(
    (candidate) => candidate !== variant && !hasAddressNodes(variant),
  );
  const alternatives = [];
  for (const candidate of candidates) {
    const mapping = checkMapping(candidate, {});
    const count = await withPlan(graphs, mapping, 'none', options, (plan) => plan.edgeCount);
    if (count < edgeCount)
      alternatives.push(`the variant ${candidate} has ${formatCount(count)} edges`);
  }
  alternatives.push('features (computeFeatures) needs no edges');
  return new TsgnError(
    'LIMIT_EXCEEDED',
    msg`The variant ${variant} has ${formatCount(edgeCount)} edges, ${reason}. Cheaper alternatives: ${alternatives.join('; ')}.`,
    { option: 'variant', received: edgeCount },
  );
}
