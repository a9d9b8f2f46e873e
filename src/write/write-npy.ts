import { appendFile, open } from 'node:fs/promises';
import type { Embedding } from '../methods/core/method.ts';
import { getNpyNamesPath, npyMagic } from '../read/formats/npy.ts';
import { writeAtomically } from '../runtime/atomic-file.ts';
import { formatCsvLine } from '../sinks/csv-line.ts';

/** Creates a header of 128 bytes for any shape, so that it can be overwritten after the rows. */
function createNpyHeader(rowCount: number, columnCount: number): Buffer {
  const dictionary = `{'descr': '<f8', 'fortran_order': False, 'shape': (${rowCount}, ${columnCount}), }`;
  return Buffer.from(`${npyMagic}\x01\0\x76\0${dictionary.padEnd(0x75)}\n`, 'latin1');
}

/** Writes the vectors as float64 rows to `path`, and the graph names to a sidecar CSV file. */
export function writeNpy(
  parts: AsyncIterable<Embedding>,
  path: string,
  overwrite: boolean,
): Promise<void> {
  const writeFiles = async (matrixPath: string, namesPath: string) => {
    await using matrixFile = await open(matrixPath, 'w');
    await matrixFile.writeFile(createNpyHeader(0, 0));
    await appendFile(namesPath, 'graph\n');
    let [rowCount, columnCount] = [0, 0];
    for await (const { graphs, values, width } of parts) {
      await matrixFile.writeFile(
        new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
      );
      await appendFile(namesPath, graphs.map((name) => formatCsvLine([name])).join(''));
      [rowCount, columnCount] = [rowCount + graphs.length, width];
    }
    await matrixFile.write(createNpyHeader(rowCount, columnCount), 0, undefined, 0);
  };
  return writeAtomically(path, overwrite, (matrixPath) =>
    writeAtomically(getNpyNamesPath(path), overwrite, (namesPath) =>
      writeFiles(matrixPath, namesPath),
    ),
  );
}
