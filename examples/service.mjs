// An HTTP service that scores accounts, and checks the recipient of a payment. See docs/service.md.
//
//   node examples/service.mjs
//   curl localhost:3000/score --json '{"address": "0x…", "transactions": [{"from": "0x…", …}]}'

import { delimiter } from 'node:path';
import Fastify from 'fastify';
import { checkRecipient, createScorer, loadDetector, readBlocklist, TsgnError } from 'tsgn';

const { HOST = '127.0.0.1', PORT = '3000', MODEL, BLOCKLIST } = process.env;
const blocklist = BLOCKLIST ? await readBlocklist(BLOCKLIST.split(delimiter)) : undefined;
const scoreAccount = createScorer(await loadDetector(MODEL), { blocklist });

const app = Fastify({
  bodyLimit: 2_000_000,
  requestTimeout: 30_000,
  logger: { level: 'error', stream: process.stderr },
  ajv: { customOptions: { coerceTypes: false } },
});

/**
 * The library validates each transaction, and reports the index and field of an invalid one.
 * @param {string[]} addressFields
 */
const createSchema = (...addressFields) => ({
  body: {
    type: 'object',
    required: [...addressFields, 'transactions'],
    properties: {
      ...Object.fromEntries(
        addressFields.map((name) => [name, { type: 'string', maxLength: 100 }]),
      ),
      transactions: { type: 'array', maxItems: 10_000, items: { type: 'object' } },
    },
  },
});

/**
 * Converts `value` to a bigint, which JSON lacks. It is in wei, or in a token's smallest unit.
 * @param {Omit<Partial<import('tsgn').Transaction>, 'value'> & { value?: unknown }} transaction
 * @param {number} index
 */
function parseValue(transaction, index) {
  const { value } = transaction;
  if (value === undefined) return;
  if (typeof value !== 'string' || !/^(?:\d{1,78}|0x[\da-fA-F]{1,64})$/.test(value))
    throw new TsgnError(
      'INVALID_INPUT',
      `transactions[${index}].value must be a decimal or hex string of wei.`,
    );
  transaction.value = BigInt(value);
}

/** @typedef {{ address: string, transactions: import('tsgn').Transaction[] }} Body */
/** @param {import('fastify').FastifyRequest<{ Body: Body }>} request */
function handleScoreRequest({ body: { address, transactions } }) {
  transactions.forEach(parseValue);
  return scoreAccount(address, transactions);
}

/** @typedef {{ sender: string, recipient: string } & Pick<Body, 'transactions'>} RecipientBody */
/** @param {import('fastify').FastifyRequest<{ Body: RecipientBody }>} request */
function handleRecipientRequest({ body: { sender, recipient, transactions } }) {
  transactions.forEach(parseValue);
  return checkRecipient(sender, recipient, transactions, { blocklist });
}

app.post('/score', { schema: createSchema('address') }, handleScoreRequest);
app.post('/recipient', { schema: createSchema('sender', 'recipient') }, handleRecipientRequest);
app.get('/health', () => ({ status: 'ok' }));
app.setErrorHandler((error, _request, reply) => {
  if (!(error instanceof TsgnError && error.isInputError)) return reply.send(error);
  return reply.code(400).send({ statusCode: 400, code: error.code, message: error.message });
});

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void app.close());
console.log(`Listening on ${await app.listen({ host: HOST, port: Number(PORT) })}`);
