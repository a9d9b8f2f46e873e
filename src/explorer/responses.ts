// Parses the responses of an Etherscan-compatible API. Imported lazily, at the first request.

import * as v from 'valibot';

const digitsSchema = v.pipe(v.string(), v.regex(/^\d{1,78}$/));
const integerSchema = v.pipe(digitsSchema, v.transform(Number), v.safeInteger());
const identifierSchema = v.pipe(
  v.nullish(v.string(), ''),
  v.regex(/^\w{0,100}$/),
  v.transform(normalizeHexCase),
);
const textSchema = v.nullish(v.string(), '');

/** Lowers the case of a hex string only. The genesis block's sender is the name GENESIS. */
function normalizeHexCase(name: string): string {
  return /^0x/i.test(name) ? name.toLowerCase() : name;
}

const rowSchema = v.object({
  blockNumber: integerSchema,
  timeStamp: integerSchema,
  from: v.pipe(identifierSchema, v.nonEmpty()),
  to: identifierSchema,
  // Blockscout lists NFTs among the token transfers, with an id and no value.
  value: v.optional(digitsSchema),
  tokenID: v.fallback(textSchema, ''),
  contractAddress: identifierSchema,
  hash: identifierSchema,
  blockHash: identifierSchema,
  transactionIndex: identifierSchema,
  isError: identifierSchema,
  txreceipt_status: identifierSchema,
  type: textSchema,
  nonce: v.fallback(identifierSchema, ''),
  input: v.fallback(v.optional(v.string()), undefined),
  // Blockscout's field names for internal transactions.
  transactionHash: identifierSchema,
  callType: textSchema,
});

const envelopeSchema = v.object({
  status: v.pipe(v.union([v.string(), v.number()]), v.transform(String)),
  message: textSchema,
  result: v.optional(v.unknown()),
});

export type ExplorerRow = v.InferOutput<typeof rowSchema>;

const hasAmount = ({ value, tokenID }: ExplorerRow) => value !== undefined || tokenID !== '';

/** Returns the rows of a page, the server's error message, or the reason why `body` is malformed. */
export function parseResponse(
  body: string,
): ExplorerRow[] | { apiError: string } | { validationError: string } {
  const response = v.safeParse(v.pipe(v.string(), v.parseJson(), envelopeSchema), body);
  if (!response.success)
    return { validationError: 'the response is not from an Etherscan-compatible API' };
  const { status, message, result } = response.output;
  const isEmpty = !result || (Array.isArray(result) && result.length === 0);
  // A timeout and incomplete indexing also return no rows, so only this message means an empty page.
  if (
    status === '0' &&
    isEmpty &&
    /^no ((internal )?transactions|token transfers|records) found/i.test(message)
  )
    return [];
  if (status !== '1' || !Array.isArray(result))
    return { apiError: typeof result === 'string' && result !== '' ? result : message };
  const rows = v.safeParse(
    v.array(v.pipe(rowSchema, v.forward(v.check(hasAmount), ['value']))),
    result,
    { abortEarly: true },
  );
  if (rows.success) return rows.output;
  return {
    validationError: `the response has an invalid value at result.${v.getDotPath(rows.issues[0])}`,
  };
}
