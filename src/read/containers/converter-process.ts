// The entry point of the process that converts workbooks and Arrow files to CSV.

import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { convertWriteError, createReadError } from '../../util/errors.ts';
import { decodeArrow } from './arrow.ts';
import type { ConversionRequest, ConversionResponse, ConvertedTable } from './converter.ts';
import { formatCsvRows } from './csv-rows.ts';
import { checkExpandedSize } from './limits.ts';
import { decodeWorkbook } from './workbook.ts';

async function convertFile({ file, pathPrefix }: ConversionRequest): Promise<ConvertedTable[]> {
  const tables = file.format === 'xlsx' ? await decodeWorkbook(file) : [await decodeArrow(file)];
  const converted: ConvertedTable[] = [];
  let totalLength = 0;
  for (const [index, { name, rows }] of tables.entries()) {
    const path = `${pathPrefix}-${index}`;
    const output = createWriteStream(path);
    await pipeline(function* () {
      for (const text of formatCsvRows(rows)) {
        checkExpandedSize(file, (totalLength += text.length));
        yield text;
      }
    }, output).catch((error: unknown) => {
      throw convertWriteError(`a temporary copy of ${file.name}`, error);
    });
    converted.push({ name, path, bytes: output.bytesWritten });
  }
  return converted;
}

async function handleRequest(request: ConversionRequest): Promise<ConversionResponse> {
  try {
    return { tables: await convertFile(request) };
  } catch (cause) {
    const { code, message } = createReadError(request.file.name, cause);
    return { error: { code, message } };
  }
}

process.on('message', (request: ConversionRequest) => {
  void handleRequest(request).then((response) => process.send?.(response));
});
process.on('disconnect', () => process.exit());
