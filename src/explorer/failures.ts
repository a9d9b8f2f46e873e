// Classifies an explorer's error responses as transient or permanent.

import type { ErrorCode } from '../util/errors.ts';
import type { Endpoint } from './endpoint.ts';

export interface RequestFailure {
  description: string;
  /** The error code of a permanent failure. Unset for a transient one, which is retried. */
  code?: ErrorCode;
  /** The delay that the server requests before a retry. */
  retryAfterMs?: number;
}

function getRetryAfterMs(status: number, headers: Headers): number {
  const retryAfter = headers.get('retry-after');
  if (retryAfter !== null)
    return (
      (/^\d+$/.test(retryAfter)
        ? Number(retryAfter) * 1000
        : Date.parse(retryAfter) - Date.now()) || 0
    );
  // Blockscout sends a delay in milliseconds, or -1. A value of ten digits is a Unix time.
  const reset = headers.get('x-ratelimit-reset') ?? '';
  return status === 429 && /^\d{1,9}$/.test(reset) ? Number(reset) : 0;
}

export function classifyHttpStatus(
  endpoint: Endpoint,
  { status, headers }: Response,
  apiError: string,
): RequestFailure {
  const description = `HTTP ${status}${apiError && `, ${endpoint.quote(apiError)}`}`;
  if (status < 400)
    return { description: `${description} (redirects are not followed)`, code: 'FETCH_FAILED' };
  if (status < 500 && status !== 408 && status !== 429)
    return { description, code: 'FETCH_FAILED' };
  const retryAfterMs = getRetryAfterMs(status, headers);
  const suffix = retryAfterMs >= 1000 ? `, retry after ${Math.ceil(retryAfterMs / 1000)} s` : '';
  return { description: description + suffix, retryAfterMs };
}

/** Classifies an error that came with HTTP 200. Etherscan has no error codes, only this text. */
export function classifyApiError(endpoint: Endpoint, apiError: string): RequestFailure {
  const description = endpoint.quote(apiError);
  if (/daily|result window/i.test(apiError)) return { description, code: 'FETCH_FAILED' };
  if (/rate limit/i.test(apiError)) return { description };
  // Retrying with an invalid key gets the caller's IP address throttled.
  if (/api ?key/i.test(apiError))
    return {
      description: `${description}. The API key is read from ${endpoint.keyVariable}`,
      code: 'INVALID_ARGUMENT',
    };
  const isRequestError = /invalid|missing|unsupported|not supported|deprecated/i.test(apiError);
  return { description, code: isRequestError ? 'INVALID_ARGUMENT' : undefined };
}
