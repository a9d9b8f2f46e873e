import { accountFeatureNames } from '../../describe/flow-features.ts';
import { getElement } from '../../util/collections.ts';
import type { Reason } from '../core/method.ts';
import { createEvidenceFinder, type EvidenceSource, type FeatureGetter } from './evidence.ts';
import { type Topic, topicsByName } from './topics.ts';

const maxReasonCount = 3;
const topicEntries = Object.entries(topicsByName);
export const topicNames = Object.keys(topicsByName);
export const getTopicName = (featureName: string) => featureName.replace(/[A-Z].*/, '');

// The flow features are the first account features, so these tables serve both feature sets.
const columnByName = new Map(accountFeatureNames.map((name, column) => [name, column]));
const topicIndexByColumn = accountFeatureNames.map((name) =>
  topicNames.indexOf(getTopicName(name)),
);

/** Each topic's contribution. The buffer is reused, because a job may have millions of accounts. */
const topicSums = new Float64Array(topicEntries.length);

/**
 * Takes the largest positive `topicSums` if `isFlagged`, else the largest in magnitude. Skips a topic
 * that has no statement about the account.
 */
function takeStrongestTopics(isFlagged: boolean, getFeature: FeatureGetter) {
  const selected: { name: string; topic: Topic; text: string; logOdds: number }[] = [];
  while (selected.length < maxReasonCount) {
    let [bestIndex, maxStrength] = [-1, 0];
    for (let index = 0; index < topicSums.length; index++) {
      const strength = isFlagged ? (topicSums[index] ?? 0) : Math.abs(topicSums[index] ?? 0);
      if (strength <= maxStrength) continue;
      bestIndex = index;
      maxStrength = strength;
    }
    if (bestIndex < 0) break;
    const [name, topic] = getElement(topicEntries, bestIndex);
    const text = topic.formatReason(getFeature);
    if (text) selected.push({ name, topic, text, logOdds: getElement(topicSums, bestIndex) });
    topicSums[bestIndex] = 0;
  }
  return selected;
}

/**
 * `contributions` are the Shapley values of `features`, which are summed by topic. With
 * `evidenceSource`, each reason lists transactions of that graph.
 */
export function findReasons(
  features: Float64Array,
  contributions: Float64Array,
  isFlagged: boolean,
  evidenceSource: EvidenceSource | false,
): Reason[] {
  topicSums.fill(0);
  for (let column = 0; column < contributions.length; column++) {
    const topicIndex = topicIndexByColumn[column] ?? 0;
    topicSums[topicIndex] = (topicSums[topicIndex] ?? 0) + (contributions[column] ?? 0);
  }
  const findEvidence = evidenceSource && createEvidenceFinder(evidenceSource);
  const getFeature = (name: string) => features[columnByName.get(name) ?? -1] ?? -1;
  return takeStrongestTopics(isFlagged, getFeature).map(({ name, topic, text, logOdds }) => {
    const suffix = isFlagged ? '' : logOdds > 0 ? ' (like phishing)' : ' (like ordinary use)';
    const reason: Reason = { topic: name, text: text + suffix, logOdds };
    return findEvidence ? Object.assign(reason, findEvidence(topic, getFeature)) : reason;
  });
}
