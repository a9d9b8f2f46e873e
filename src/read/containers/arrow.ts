// Arrow IPC, as a file (Feather version 2) or a stream.

import { readFile } from 'node:fs/promises';
import { zstdDecompressSync } from 'node:zlib';
import type { DataType } from '@uwdata/flechette';
import type { InputFile } from '../files/input-files.ts';
import type { DecodedTable } from './csv-rows.ts';
import { checkDecodedSize } from './limits.ts';

/** A column, or a field of a column of structs. */
interface LeafColumn {
  name: string;
  getCell(row: unknown): unknown;
}

function listLeaves(
  name: string,
  type: DataType,
  getCell: LeafColumn['getCell'],
  structTypeId: number,
): LeafColumn[] {
  if ('scale' in type) {
    const scaleCell = (cell: unknown) =>
      typeof cell === 'bigint' || typeof cell === 'number' ? `${cell}e${-type.scale}` : null;
    return [{ name, getCell: (row) => scaleCell(getCell(row)) }];
  }
  if (type.typeId !== structTypeId || !('children' in type)) return [{ name, getCell }];
  return type.children.flatMap((child) =>
    listLeaves(
      `${name}.${child.name}`,
      child.type,
      (row) => Reflect.get(Object(getCell(row)), child.name),
      structTypeId,
    ),
  );
}

export async function decodeArrow(file: InputFile): Promise<DecodedTable> {
  checkDecodedSize(file, file.bytes);
  const arrow = await import('@uwdata/flechette');
  const { decompressFrameSync } = await import('lz4-napi');
  const bytes = await readFile(file.path);
  let expandedBytes = 0;
  const createCodec = (decode: (compressed: Uint8Array, size: number) => Uint8Array) => ({
    decode(compressed: Uint8Array, size: number) {
      checkDecodedSize(file, (expandedBytes += Math.max(0, size)));
      const decoded = decode(compressed, size);
      if (decoded.length !== size)
        throw new Error(`a buffer has ${decoded.length} bytes, but declares ${size}`);
      return decoded;
    },
    encode: (uncompressed: Uint8Array) => uncompressed,
  });
  const { LZ4_FRAME, ZSTD } = arrow.CompressionType;
  arrow.setCompressionCodec(
    LZ4_FRAME,
    createCodec((compressed) => decompressFrameSync(Buffer.from(compressed))),
  );
  arrow.setCompressionCodec(
    ZSTD,
    createCodec((compressed, size) =>
      zstdDecompressSync(compressed, { maxOutputLength: Math.max(1, size) }),
    ),
  );
  const table = arrow.tableFromIPC(bytes, {
    useBigInt: true,
    useDate: true,
    useDecimalInt: true,
  });
  const leaves = table.schema.fields.flatMap(({ name, type }, column) => {
    const cells = table.getChildAt(column);
    return listLeaves(name, type, (row) => cells.at(Number(row)), arrow.Type.Struct);
  });
  function* listRows() {
    yield leaves.map(({ name }) => name);
    for (let row = 0; row < table.numRows; row++) yield leaves.map((leaf) => leaf.getCell(row));
  }
  return { name: file.name, rows: listRows() };
}
