import { citeOption, msg } from '../util/message.ts';
import { checkInteger, createArgumentError } from '../util/validation.ts';

const etherscanUrl = new URL('https://api.etherscan.io/v2/api');
const ethereumBlockscoutHost = 'eth.blockscout.com';
/** Match the chain ID in Blockscout's `/100/api` and Routescan's `/evm/43114/etherscan/api`. */
const chainPathPatterns = [/\/(\d+)\/api(?:\/|$)/, /\/evm\/(\d+)(?:\/|$)/];
const isLoopback = ({ hostname }: URL) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

/**
 * An explorer's URL and API key. The URL may contain the key, so an error may include only `host`
 * and text that has passed through `quote`.
 */
export class Endpoint {
  readonly host: string;
  /** The name of the environment variable that holds the API key. */
  readonly keyVariable: string;
  readonly #url: URL;

  constructor(explorer: string, apiKey: string | undefined) {
    const url = new URL(
      explorer === 'etherscan' ? etherscanUrl : URL.canParse(explorer) ? explorer : 'invalid:',
    );
    if (!/^https?:$/.test(url.protocol) || url.username !== '' || url.password !== '') {
      const expected =
        'etherscan, or the http or https URL of a compatible API without a user name or password';
      throw createArgumentError(msg`${citeOption('explorer')} must be ${expected}.`, {
        option: 'explorer',
        expected,
      });
    }
    this.#url = url;
    this.host = url.host;
    // ETHERSCAN_API_KEY is never sent to another host.
    const isEtherscan = url.host === etherscanUrl.host;
    this.keyVariable = isEtherscan ? 'ETHERSCAN_API_KEY' : 'TSGN_EXPLORER_KEY';
    const key = (apiKey ?? process.env[this.keyVariable] ?? '').trim();
    if (key !== '') url.searchParams.set('apikey', key);
    const hasKey = url.searchParams.has('apikey');
    if (isEtherscan && !hasKey)
      throw createArgumentError(
        `Etherscan requires an API key. Set the environment variable ${this.keyVariable}.`,
        { option: 'apiKey' },
      );
    if (hasKey && url.protocol === 'http:' && !isLoopback(url))
      throw createArgumentError(
        msg`${citeOption('explorer')} must be an https URL, because http would send the API key to ${url.host} unencrypted.`,
        { option: 'explorer', expected: 'an https URL' },
      );
  }

  /**
   * Returns the ID of the chain that the explorer serves: `requested`, or the ID in the URL. Returns
   * undefined for a third-party URL without an ID, because such a server ignores `chainid`.
   */
  resolveChainId(requested: number | undefined): number | undefined {
    const url = this.#url;
    const candidateIds = [...url.searchParams]
      .filter(([name]) => /^chain_?id$/i.test(name))
      .map(([, value]) => value)
      .concat(chainPathPatterns.flatMap((pattern) => pattern.exec(url.pathname)?.[1] ?? []))
      .map(Number)
      .concat(url.host === ethereumBlockscoutHost ? 1 : [], requested ?? []);
    const ids = [...new Set(candidateIds.map((id) => checkInteger('chainId', id, 1)))];
    if (ids.length > 1) {
      throw createArgumentError(
        msg`${citeOption('chainId')} must match the chain ID in the explorer's URL, received chains ${ids.join(' and ')}.`,
        { option: 'chainId', expected: "the chain ID in the explorer's URL", received: requested },
      );
    }
    return ids[0] ?? (url.host === etherscanUrl.host || isLoopback(url) ? 1 : undefined);
  }

  createUrl(query: Record<string, string | number>): URL {
    const url = new URL(this.#url);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
    return url;
  }

  /** Redacts, truncates and quotes a server's `text` for use in a message. */
  quote(text: string): string {
    return JSON.stringify(this.#redact(text).slice(0, 300));
  }

  /** Removes the API key from `text`. Servers and proxies echo the request in error responses. */
  #redact(text: string): string {
    const key = this.#url.searchParams.get('apikey');
    if (!key) return text;
    const encoded = new URLSearchParams({ key }).toString().slice('key='.length);
    return text.replaceAll(key, '[key]').replaceAll(encoded, '[key]');
  }
}
