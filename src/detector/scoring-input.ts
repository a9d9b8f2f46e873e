// What verdicts need of the inputs, for `score`, `view` and the scorer.

import type { OpenGraphs } from '../extract/from-files.ts';
import {
  type ConsumerOptions,
  type GraphSource,
  GraphStream,
  openSource,
} from '../extract/graph-stream.ts';
import { type AttemptsByTarget, findAllAssetAttempts } from '../investigate/all-asset-attempts.ts';
import type { ActivityMode } from '../read/ledger/options.ts';
import type { VerdictPolicy } from './verdict-policy.ts';

/** The members of a `Detector` that determine how its inputs are read. */
interface ModelInput {
  asset: string;
  activityMode: ActivityMode;
}

/** @internal */
export interface ScoringInput extends OpenGraphs, AsyncDisposable {
  /** Undefined unless the inputs were searched in every asset, in a pass of its own. */
  attemptsByTarget: AttemptsByTarget | undefined;
}

const reportsPoisoning = ({ reasonScope }: VerdictPolicy) => reasonScope !== 'none';

/** @internal Exposure and poisoning include token transfers, even if the model does not read them. */
export function getScoringDefaults(model: ModelInput, policy: VerdictPolicy): ConsumerOptions {
  const { activityMode, asset } = model;
  const defaults = { defaultActivity: activityMode, allowsAmbiguousAsset: asset === 'ETH' };
  const hasBlocklist = policy.blocklist !== undefined;
  if (activityMode !== 'none' || !(hasBlocklist || reportsPoisoning(policy))) return defaults;
  // Internal transfers would change this model's graphs. Only a block list is worth another request.
  const fetchedKinds = { internal: false, tokens: hasBlocklist };
  return { ...defaults, defaultActivity: 'optional', fetchedKinds };
}

/**
 * @internal A graph of the coin has the token transfers in its supplement. A graph of a token has no
 * other asset, so its inputs are first searched for address poisoning.
 */
export async function openForScoring(
  source: GraphSource,
  model: ModelInput,
  policy: VerdictPolicy,
  options: ConsumerOptions,
): Promise<ScoringInput> {
  await using resources = new AsyncDisposableStack();
  const opened = resources.use(
    await openSource(source, { ...options, ...getScoringDefaults(model, policy) }),
  );
  const searchesAllAssets =
    source instanceof GraphStream && source.isTokenSelection && reportsPoisoning(policy);
  const attemptsByTarget = searchesAllAssets
    ? await findAllAssetAttempts(opened, options)
    : undefined;
  resources.move();
  return { ...opened, attemptsByTarget };
}
