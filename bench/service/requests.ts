import { createHash } from 'node:crypto';
import { createRandom } from '../../src/util/random.ts';

const hashToHex = (seed: string, digits: number) =>
  `0x${createHash('sha256').update(seed).digest('hex').slice(0, digits)}`;

/** Generates accounts of 100 transactions with varying intervals, amounts and counterparty counts. */
export function generateAccounts(count: number) {
  return Array.from({ length: count }, (_, seed) => {
    const random = createRandom(seed);
    const address = hashToHex(`account ${seed}`, 40);
    const [maxGapSeconds, maxMicroether] = [10 ** (2 + 4 * random()), 10 ** (4 + 4 * random())];
    const [counterpartyCount, incomingFraction] = [2 + 200 * random() ** 2, 0.3 + 0.65 * random()];
    let timestamp = 1_600_000_000;
    const transactions = Array.from({ length: 100 }, (_unused, row) => {
      const other = hashToHex(`${seed} knows ${Math.floor(counterpartyCount * random())}`, 40);
      const [from, to] = random() < incomingFraction ? [other, address] : [address, other];
      const value = BigInt(Math.round(maxMicroether * random())) * 10n ** 12n;
      timestamp += Math.ceil(maxGapSeconds * random());
      return { hash: hashToHex(`${seed} sends ${row}`, 64), from, to, value, timestamp };
    });
    return { address, transactions };
  });
}

type History = ReturnType<typeof generateAccounts>[number]['transactions'];

/** Converts rows to those of Etherscan's API: 70% transactions, 10% internal and 20% tokens. */
export function toApiRows(transactions: History) {
  const internalFields = { isError: '0', type: 'call', traceId: '0', errCode: '', gasUsed: '0' };
  const tokenFields = {
    contractAddress: hashToHex('token', 40),
    tokenSymbol: 'T',
    tokenDecimal: '18',
  };
  return transactions.map(({ hash, from, to, value, timestamp }, index) => {
    const row = { hash, from, to, value: String(value), timeStamp: String(timestamp) };
    if (index % 10 === 0) return { ...row, ...internalFields };
    if (index % 10 < 3) return { ...row, ...tokenFields };
    return { ...row, isError: '0', txreceipt_status: '1', nonce: String(index), input: '0x' };
  });
}

export const toJson = (body: unknown) =>
  JSON.stringify(body, (_, value: unknown) => (typeof value === 'bigint' ? String(value) : value));
