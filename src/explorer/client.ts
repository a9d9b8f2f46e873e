// An HTTP client for an explorer API, with a rate limit and retries of transient failures.

import { setTimeout as sleep } from 'node:timers/promises';
import { type CallOptions, throwIfAborted } from '../runtime/task.ts';
import { getErrorCode, getErrorMessage, TsgnError } from '../util/errors.ts';
import { formatBytes, pluralize } from '../util/format.ts';
import { checkInteger, checkNumber } from '../util/validation.ts';
import type { Endpoint } from './endpoint.ts';
import { classifyApiError, classifyHttpStatus, type RequestFailure } from './failures.ts';
import type { PageValidator } from './paging.ts';
import type { ExplorerRow } from './responses.ts';

export interface ClientOptions {
  /** The maximum request rate. Default: 3, the limit of Etherscan's free plan. */
  callsPerSecond?: number;
  /** The maximum number of retries of a failed request. Default: 5. */
  retries?: number;
  /** The delay before the first retry, which doubles for each further retry. Default: 500. */
  retryDelayMs?: number;
  /** The timeout of one request. Default: 60,000. */
  timeoutMs?: number;
}

const maxRetryDelayMs = 60_000;
// Twice the size of a full page of the largest transactions that nodes relay.
const maxResponseBytes = 500e6;

/** Returns the body as text, or undefined if it exceeds `maxResponseBytes`. */
async function readBody({ body }: Response): Promise<string | undefined> {
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of body ?? []) {
    byteCount += chunk.length;
    if (byteCount > maxResponseBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

export class ExplorerClient {
  readonly #endpoint: Endpoint;
  readonly #intervalMs: number;
  readonly #maxRetryCount: number;
  readonly #retryDelayMs: number;
  readonly #timeoutMs: number;
  #nextRequestTime = 0;

  constructor(endpoint: Endpoint, options: ClientOptions) {
    const { callsPerSecond = 3, retries = 5, retryDelayMs = 500, timeoutMs = 60_000 } = options;
    this.#endpoint = endpoint;
    this.#intervalMs =
      1000 / checkNumber('callsPerSecond', callsPerSecond, '0.001 or more', (rate) => rate >= 1e-3);
    this.#maxRetryCount = checkInteger('retries', retries, 0, 100);
    this.#retryDelayMs = checkInteger('retryDelayMs', retryDelayMs, 0);
    this.#timeoutMs = checkInteger('timeoutMs', timeoutMs, 1, 2 ** 31 - 1);
  }

  /** Fetches one page, and retries a transient failure or a page that `validatePage` rejects. */
  async fetchPage(
    query: { address: string } & Record<string, string | number>,
    validatePage: PageValidator,
    callOptions: CallOptions,
  ): Promise<ExplorerRow[]> {
    for (let attemptCount = 1; ; attemptCount++) {
      await this.#waitForRateLimit(callOptions);
      const result = await this.#sendRequest(
        this.#endpoint.createUrl(query),
        validatePage,
        callOptions,
      );
      if (Array.isArray(result)) return result;
      const { description, code, retryAfterMs = 0 } = result;
      if (
        code !== undefined ||
        attemptCount > this.#maxRetryCount ||
        retryAfterMs > maxRetryDelayMs
      ) {
        const attempts = attemptCount > 1 ? ` after ${pluralize(attemptCount, 'attempt')}` : '';
        throw new TsgnError(
          code ?? 'FETCH_FAILED',
          `Cannot fetch the complete history of ${query.address} from ${this.#endpoint.host}${attempts}: ${description}.`,
        );
      }
      const backoffMs = Math.min(maxRetryDelayMs, this.#retryDelayMs * 2 ** (attemptCount - 1));
      // The backoff delays every request of this client, because the rate limit applies to the key.
      const retryTime =
        performance.now() + Math.max(retryAfterMs, backoffMs * (1 + Math.random() / 4));
      this.#nextRequestTime = Math.max(this.#nextRequestTime, retryTime);
    }
  }

  async #waitForRateLimit(callOptions: CallOptions): Promise<void> {
    const now = performance.now();
    const requestTime = Math.max(now, this.#nextRequestTime);
    this.#nextRequestTime = requestTime + this.#intervalMs;
    if (requestTime > now)
      await sleep(requestTime - now, undefined, { signal: callOptions.signal }).catch(() => {});
    throwIfAborted(callOptions);
  }

  async #sendRequest(
    url: URL,
    validatePage: PageValidator,
    callOptions: CallOptions,
  ): Promise<ExplorerRow[] | RequestFailure> {
    const endpoint = this.#endpoint;
    const timeout = AbortSignal.timeout(this.#timeoutMs);
    const signal = callOptions.signal ? AbortSignal.any([callOptions.signal, timeout]) : timeout;
    let response: Response;
    let body: string | undefined;
    try {
      // A redirect would send the API key to a host that the user did not specify.
      response = await fetch(url, { signal, redirect: 'manual' });
      body = await readBody(response);
    } catch (error) {
      throwIfAborted(callOptions);
      if (timeout.aborted)
        return { description: `the request timed out after ${this.#timeoutMs / 1000} s` };
      const cause = (error instanceof Error && error.cause) || error;
      return { description: endpoint.quote(getErrorMessage(cause) || String(getErrorCode(cause))) };
    }
    if (body === undefined)
      return {
        description: `the response exceeds ${formatBytes(maxResponseBytes)}`,
        code: 'FETCH_FAILED',
      };

    const result = (await import('./responses.ts')).parseResponse(body);
    if (!response.ok)
      return classifyHttpStatus(endpoint, response, 'apiError' in result ? result.apiError : '');
    if ('apiError' in result) return classifyApiError(endpoint, result.apiError);
    if ('validationError' in result) return { description: result.validationError };
    const validationError = validatePage(result);
    return validationError === undefined ? result : { description: validationError };
  }
}
