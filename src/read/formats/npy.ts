// NumPy's .npy format: a magic string, a version, a header that is a Python dictionary, and cells.

import { readFile } from 'node:fs/promises';
import type { Matrix } from '../../runtime/addon/index.ts';
import { recordInputs } from '../../runtime/file-scope.ts';
import { createReadError, TsgnError } from '../../util/errors.ts';

export const npyMagic = '\x93NUMPY';

/** Returns the path of the CSV file that names the rows of the NumPy file at `path`. */
export const getNpyNamesPath = (path: string) => path.replace(/(\.npy)?$/i, '.graphs.csv');

/** Returns the matrix, or else a description of the problem that follows the file's name. */
export function parseNpy(bytes: Buffer): Matrix | string {
  if (bytes.length < 12 || bytes.toString('latin1', 0, npyMagic.length) !== npyMagic)
    return 'is not a NumPy file';
  const dataOffset = bytes[6] === 1 ? 10 + bytes.readUInt16LE(8) : 12 + bytes.readUInt32LE(8);
  const header = bytes.toString('latin1', 10, Math.min(dataOffset, 1024));
  const itemBytes = Number(/'descr': '<f([48])'/.exec(header)?.[1]);
  const [rowCount = NaN, width = NaN] = (/'shape': \((\d+), (\d+)\)/.exec(header) ?? [])
    .slice(1)
    .map(Number);
  if (!(itemBytes > 0 && rowCount > 0 && width > 0))
    return 'must hold a two-dimensional array of float32 or float64';
  if (bytes.length !== dataOffset + rowCount * width * itemBytes) return 'is truncated or corrupt';
  const isColumnMajor = header.includes("'fortran_order': True");
  const values = new Float64Array(rowCount * width);
  for (let cell = 0; cell < values.length; cell++) {
    const storedIndex = isColumnMajor ? (cell % width) * rowCount + Math.floor(cell / width) : cell;
    values[cell] =
      itemBytes === 4
        ? bytes.readFloatLE(dataOffset + 4 * storedIndex)
        : bytes.readDoubleLE(dataOffset + 8 * storedIndex);
  }
  return { values, width };
}

export async function readNpy(path: string): Promise<Matrix> {
  recordInputs([path]);
  const bytes = await readFile(path).catch((error: unknown) => {
    throw createReadError(path, error);
  });
  const result = parseNpy(bytes);
  if (typeof result === 'string') throw new TsgnError('INVALID_INPUT', `${path} ${result}.`);
  return result;
}
