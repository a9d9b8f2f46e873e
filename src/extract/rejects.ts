// A reject has two text forms. Its `reason` is stored in manifests, rejects.csv and verdicts, and
// spells options as flags. Errors and warnings cite the same options structurally.

import { type DiagnosticDetails, TsgnError } from '../util/errors.ts';
import { formatCount } from '../util/format.ts';
import { Message, msg, type OptionFormatter } from '../util/message.ts';
import type { Reject } from './graph-set.ts';

/** Kept outside the rejects, so that they remain plain data with only their stored fields. */
const reasonTemplates = new WeakMap<Reject, Message>();

const formatStoredOption: OptionFormatter = (option, value) => {
  const flag = `--${option.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return typeof value === 'number' ? `${flag} ${value}` : flag;
};

/** Creates a reject whose `reason` cites options. The first cited option is the primary remedy. */
export function createReject(
  { graph, measure, size }: Omit<Reject, 'reason'>,
  reason: Message,
): Reject {
  const reject = { graph, measure, size, reason: reason.format(formatStoredOption) };
  reasonTemplates.set(reject, reason);
  return reject;
}

/**
 * Returns the sentence about `reject` for an error or a warning. A reject that was read from a file
 * has only its stored `reason`, which is quoted as it is.
 */
export function createRejectMessage(reject: Reject): Message {
  const { graph, size, measure, reason } = reject;
  const template = reasonTemplates.get(reject) ?? Message.from(reason);
  return msg`Graph ${graph} has ${formatCount(size)} ${measure}: ${template}.`;
}

/** Returns the sentence about `reject` for a result file, such as a verdict's reason. */
export function formatStoredReject(reject: Reject): string {
  return createRejectMessage(reject).format(formatStoredOption);
}

/** Returns the graph's size, and the option that would admit the graph, if there is one. */
export function getRejectDetails(reject: Reject): DiagnosticDetails {
  const reference = reasonTemplates.get(reject)?.parts.find((part) => typeof part !== 'string');
  return { ...(reference && { option: reference.option }), received: reject.size };
}

/** Throws LIMIT_EXCEEDED for the first reject, if there is one. */
export function throwIfRejected([first]: readonly Reject[]): void {
  if (first)
    throw new TsgnError('LIMIT_EXCEEDED', createRejectMessage(first), getRejectDetails(first));
}
