import { crc32, deflateRawSync } from 'node:zlib';

/** Encodes little-endian integers, each given as its size in bytes and its value. */
function encodeNumbers(...fields: [number, number][]): Buffer {
  return Buffer.concat(
    fields.map(([size, value]) => {
      const bytes = Buffer.alloc(size);
      bytes.writeUIntLE(value, 0, size);
      return bytes;
    }),
  );
}

/** `declaredBytes` overrides the uncompressed size in every member's header. */
export function createZip(
  members: Record<string, string | Uint8Array>,
  declaredBytes?: number,
): Buffer {
  const [entries, directory]: Buffer[][] = [[], []];
  let offset = 0;
  for (const [path, contents] of Object.entries(members)) {
    const [name, bytes] = [Buffer.from(path), Buffer.from(contents)];
    const deflated = deflateRawSync(bytes);
    const header = encodeNumbers(
      [2, 20],
      [2, 0x800],
      [2, 8],
      [4, 0],
      [4, crc32(bytes)],
      [4, deflated.length],
      [4, declaredBytes ?? bytes.length],
      [2, name.length],
      [2, 0],
    );
    entries.push(Buffer.from('PK\x03\x04'), header, name, deflated);
    directory.push(
      Buffer.from('PK\x01\x02\x14\0'),
      header,
      Buffer.alloc(10),
      encodeNumbers([4, offset]),
      name,
    );
    offset += 4 + header.length + name.length + deflated.length;
  }
  const [count, index] = [Object.keys(members).length, Buffer.concat(directory)];
  const end = encodeNumbers([4, 0], [2, count], [2, count], [4, index.length], [4, offset], [2, 0]);
  return Buffer.concat([...entries, index, Buffer.from('PK\x05\x06'), end]);
}

type Cell = string | number | Date;

function formatCell(cell: Cell, reference: string): string {
  if (typeof cell === 'string')
    return `<c r="${reference}" t="inlineStr"><is><t>${cell}</t></is></c>`;
  if (typeof cell === 'number') return `<c r="${reference}"><v>${cell}</v></c>`;
  return `<c r="${reference}" s="1"><v>${cell.getTime() / 86_400_000 + 25_569}</v></c>`;
}

export function createWorkbook(sheets: Record<string, Cell[][]>): Buffer {
  const schemas = 'http://schemas.openxmlformats.org';
  const relation = `${schemas}/officeDocument/2006/relationships`;
  const names = Object.keys(sheets);
  const formatRow = (cells: Cell[], row: number) =>
    `<row r="${row + 1}">${cells.map((cell, column) => formatCell(cell, `${'ABCDEFGH'[column]}${row + 1}`)).join('')}</row>`;
  return createZip({
    'xl/workbook.xml': `<workbook xmlns:r="${relation}"><sheets>${names.map((name, id) => `<sheet name="${name}" sheetId="${id + 1}" r:id="r${id}"/>`).join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${names.map((_, id) => `<Relationship Id="r${id}" Type="${relation}/worksheet" Target="worksheets/sheet${id}.xml"/>`).join('')}<Relationship Id="s" Type="${relation}/styles" Target="styles.xml"/></Relationships>`,
    'xl/styles.xml':
      '<styleSheet><cellXfs count="2"><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>',
    ...Object.fromEntries(
      Object.values(sheets).map((rows, id) => [
        `xl/worksheets/sheet${id}.xml`,
        `<worksheet><sheetData>${rows.map(formatRow).join('')}</sheetData></worksheet>`,
      ]),
    ),
  });
}
