// Many tiny files share a segment of the scan, and one file has its own. The results must agree.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { readGraphs } from 'tsgn';
import { expect, test } from 'vitest';
import { createTempDirectory } from './support/files.ts';
import { createArray } from './support/ledgers.ts';

const header = 'from,to,value,timestamp';
const regularFiles = Object.fromEntries(
  createArray(70, (i) => [`plain${i}.csv`, `${header}\na,b${i},${i},1\n`]),
);

async function getOutcome(inputs) {
  try {
    const graphs = await readGraphs(inputs, { perFile: true });
    return graphs.transactions(graphs.names.indexOf('irregular'));
  } catch ({ code, message }) {
    return { code, message };
  }
}

test('a file among many is read or rejected exactly as it is alone', async () => {
  const line = fc.oneof(
    {
      weight: 6,
      arbitrary: fc.constantFrom('a,b,1,2', '"é,c","b",2.5,"3"', '', header, ' a , b ,0,9'),
    },
    fc.constantFrom(
      '"a\nb",c,1,2',
      '"a""b",c,1,2',
      'a"b,"c,1,2',
      'a,b,oops,2',
      'a,b,1',
      'a,b,1,2,3',
      ' ',
      ',,,',
    ),
  );
  const text = fc
    .tuple(
      fc.constantFrom('', '\uFEFF'),
      fc.array(line, { maxLength: 4 }),
      fc.constantFrom('\n', '\n', '\r\n', '\r'),
      fc.boolean(),
    )
    .map(
      ([byteOrderMark, lines, end, isEnded]) =>
        byteOrderMark + [header, 'x,y,1,1', ...lines].join(end) + (isEnded ? end : ''),
    );
  const directory = createTempDirectory(regularFiles);
  const path = join(directory, 'irregular.csv');
  const expectSameOutcome = async (contents) => {
    writeFileSync(path, contents);
    expect(await getOutcome(directory)).toEqual(await getOutcome(path));
  };
  await fc.assert(fc.asyncProperty(text, expectSameOutcome), { numRuns: 25 });
});

test('tiny files with title lines, and a large file among them, each keep their own rows', async () => {
  const getRowCount = (file: number) => (file === 7 ? 30_000 : file % 4);
  const files = createArray(100, (file) => [
    `${file}.csv`,
    `My wallet\n\nfrom;to;value;timestamp\n${createArray(getRowCount(file), (i) => `a;b;${file};${i}\n`).join('')}`,
  ]);
  const graphs = await readGraphs(createTempDirectory(Object.fromEntries(files)), {
    perFile: true,
  });
  expect(createArray(100, (file) => [...graphs.transactions(file).amount])).toEqual(
    createArray(100, (file) => createArray(getRowCount(file), () => file)),
  );
});

test('files that are streamed in parallel each keep their row order', async () => {
  // 45 MB in total is too much to materialize, and each file spans several of DuckDB's buffers.
  const rowCount = 15_000;
  // A quoted line break makes DuckDB parse the files.
  const padding = `"${'x'.repeat(1000)}\n"`;
  const text = `${header},note\n${createArray(rowCount, (row) => `a,b,${row}.5,1,${padding}\n`).join('')}`;
  const directory = createTempDirectory({ '0.csv': text, '1.csv': text, '2.csv': text });
  const graphs = await readGraphs(directory, { perFile: true, threads: 4 });
  const expected = Float64Array.from({ length: rowCount }, (_, row) => row + 0.5);
  for (const file of [0, 1, 2]) expect(graphs.transactions(file).amount).toEqual(expected);
});
