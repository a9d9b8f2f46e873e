// Receipt and block files, which supply the status and timestamp of the transactions in other files.

import { addon, type Handle } from '../../../runtime/addon/index.ts';
import { omitProgress, runTask } from '../../../runtime/task.ts';
import { TsgnError } from '../../../util/errors.ts';
import type { InputFile } from '../../files/input-files.ts';
import type { Workspace } from '../../files/workspace.ts';
import { Prober } from '../../formats/probe.ts';
import { type FileGroup, retryWithTolerance } from '../../formats/scan-errors.ts';
import type { Field } from '../../formats/shape.ts';
import { type Columns, resolveColumns } from '../schema/columns.ts';
import { createScanQuery } from './scan-query.ts';

interface SideTable {
  /** The read option that lists these files. */
  option: 'receipts' | 'blocks';
  /** Describes the required columns, for an error message. */
  expected: string;
  /** Returns undefined if a required column is missing. */
  findColumns(fields: readonly Field[]): Columns | undefined;
  addonFunction: 'addReceipts' | 'addBlocks';
}

export const receiptsTable: SideTable = {
  option: 'receipts',
  expected: 'a transaction hash and a status',
  findColumns(fields) {
    const columns = resolveColumns(fields, {});
    const { hash, created } = columns.roles;
    // Receipts from before Byzantium have a state root in place of a status.
    const isReceipt = columns.statuses.length > 0 || fields.some(({ key }) => key === 'root');
    return hash && isReceipt
      ? { ...columns, roles: { hash, created }, kinds: [], unmapped: [] }
      : undefined;
  },
  addonFunction: 'addReceipts',
};

export const blocksTable: SideTable = {
  option: 'blocks',
  expected: 'a block number and a timestamp',
  findColumns(fields) {
    // A JSON-RPC response has its block under "result".
    const unwrappedFields = fields.map((field) => ({
      ...field,
      key: field.key.replace(/^result/, ''),
    }));
    const columns = resolveColumns(unwrappedFields, {});
    const { timestamp } = columns.roles;
    const block =
      unwrappedFields.find(({ key }) => key === 'number' || key === 'height') ??
      columns.roles.block;
    return (
      block &&
      timestamp && {
        ...columns,
        roles: { block, timestamp },
        statuses: [],
        kinds: [],
        unmapped: [],
      }
    );
  },
  addonFunction: 'addBlocks',
};

export async function loadSideTable(
  workspace: Workspace,
  context: Handle<'read context'>,
  sideTable: SideTable,
  files: readonly InputFile[],
): Promise<void> {
  const prober = new Prober(workspace, (fields) => sideTable.findColumns(fields) !== undefined);
  await prober.probeEach(files, async (file, { shapes: [shape], isEmpty }) => {
    // A node returns an empty list for the receipts of an empty block.
    if (!shape && isEmpty) return;
    const columns = shape && sideTable.findColumns(shape.fields);
    if (!columns) {
      const { option, expected } = sideTable;
      const message = `${file.name} holds no ${option}: it needs ${expected}.`;
      throw new TsgnError('INVALID_INPUT', message, { option, expected });
    }
    const table: FileGroup = {
      shape,
      files: [file],
      tolerance: shape.initialTolerance ?? 'regular',
    };
    await retryWithTolerance(table, async () => {
      const query = createScanQuery(shape, columns, table.files, table.tolerance);
      for await (const chunks of workspace.database.stream(
        query.sql,
        shape.chooseStreamMode([file]),
      )) {
        for (const { handle } of chunks) {
          await runTask('read', omitProgress(workspace.options), (task) =>
            addon[sideTable.addonFunction](task, context, query.format, handle),
          );
        }
      }
    });
  });
}
