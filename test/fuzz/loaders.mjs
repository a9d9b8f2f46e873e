// Fuzzes models and monitor states. Checksums are recomputed, so that the corruption reaches the parser.

import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mutate, mutateBytes } from './mutator.mjs';
import { blocks, classifyOutcome, labels, transactions } from './samples.mjs';

const fixtures = join(import.meta.dirname, '..', 'fixtures');
const arrayTypes = { float64: Float64Array, float32: Float32Array, uint32: Uint32Array };
const computeSha256 = (data) => createHash('sha256').update(data).digest();

function corruptArray({ type, base64 }, random) {
  const elements = mutate(
    new arrayTypes[type](new Uint8Array(Buffer.from(base64, 'base64')).buffer),
    random,
  );
  return {
    type,
    base64: ArrayBuffer.isView(elements)
      ? Buffer.from(elements.buffer).toString('base64')
      : elements,
  };
}

function corruptModel(file, random) {
  const name = random.pick(Object.keys(file.model.arrays));
  const model = random.oneIn(3)
    ? mutate(file.model, random)
    : {
        ...file.model,
        arrays: { ...file.model.arrays, [name]: corruptArray(file.model.arrays[name], random) },
      };
  const serializable = JSON.parse(
    JSON.stringify(model ?? null, (_, value) => (typeof value === 'bigint' ? 1 : value)),
  );
  return JSON.stringify({
    ...file,
    model: serializable,
    sha256: computeSha256(JSON.stringify(serializable)).toString('hex'),
  });
}

export async function createLoaderTarget(tsgn, directory) {
  const graphs = await tsgn.createGraphs(transactions, { labels: labels.slice(0, 3) });
  const models = readdirSync(fixtures)
    .filter((name) => name.endsWith('.model'))
    .map((name) => JSON.parse(readFileSync(join(fixtures, name), 'utf8')));
  const detector = await tsgn.loadDetector();
  const path = join(directory, 'corrupt');
  const monitor = await tsgn.createMonitor({ detector, threshold: 0.05 });
  for (const block of blocks.slice(0, 3)) await monitor.push(block);
  await monitor.save(path, { overwrite: true });
  const state = readFileSync(path).subarray(0, -32);

  async function openModel(random) {
    const text = corruptModel(random.pick(models), random);
    writeFileSync(path, random.oneIn(10) ? mutateBytes(Buffer.from(text), random) : text);
    const verdicts = await (await tsgn.loadDetector(path)).score(graphs, {
      threads: 1,
      evidence: true,
    });
    const invalid = verdicts.find(({ score }) => score !== null && !(score >= 0 && score <= 1));
    if (invalid) throw new Error(`A corrupt model gave the score ${invalid.score}.`);
  }

  async function openState(random) {
    const bytes = mutateBytes(state, random);
    writeFileSync(path, Buffer.concat([bytes, computeSha256(bytes)]));
    const loaded = await tsgn.loadMonitor(path, { detector, threads: 1 });
    try {
      await loaded.push(blocks[3]);
      await loaded.rollback(random.nextInt(3));
      await loaded.verdicts();
      await loaded.save(path, { overwrite: true });
    } finally {
      await loaded.release();
    }
  }

  return (random) => classifyOutcome(() => random.pick([openModel, openState])(random));
}
