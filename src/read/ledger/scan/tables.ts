import { TsgnError } from '../../../util/errors.ts';
import { formatValue } from '../../../util/format.ts';
import type { InputFile } from '../../files/input-files.ts';
import type { Workspace } from '../../files/workspace.ts';
import { Prober } from '../../formats/probe.ts';
import type { FileGroup } from '../../formats/scan-errors.ts';
import { createHeaderKey, type Field, findField } from '../../formats/shape.ts';
import { FormatInference } from '../inference/format-inference.ts';
import { UnitChoice } from '../inference/unit-choice.ts';
import type { ReadSettings } from '../options.ts';
import {
  type Columns,
  checkDistinctColumnNames,
  createMissingColumnsError,
  findFieldByName,
  findMissingRoles,
  listColumnNames,
  resolveColumns,
} from '../schema/columns.ts';
import { checkKeptColumnsExist } from '../schema/kept-columns.ts';
import { addPartitionFields } from '../schema/partition-fields.ts';
import { aliases } from '../schema/roles.ts';

/** The transaction files that share one shape. */
export interface Table extends FileGroup {
  /** The fields of `shape`, and those that the files' directories give. */
  fields: Field[];
  columns: Columns;
  inference: FormatInference;
  /** The files that hold a next-page key. */
  pagedFiles: Set<InputFile>;
  /** The names of lists inside each record that have a sender and a receiver, and are not read. */
  nestedLists: Set<string>;
}

const hasSenderAndReceiver = (fields: readonly Field[]) =>
  [aliases.from, aliases.to].every((keys) => findField(fields, keys));

/** Groups `files` into tables by their shapes. Throws for a file that holds no transactions. */
export async function findTables(
  workspace: Workspace,
  files: readonly InputFile[],
  settings: ReadSettings,
  hasBlocks: boolean,
): Promise<Table[]> {
  const resolveFields = (fields: readonly Field[]) => resolveColumns(fields, settings.columns);
  const prober = new Prober(
    workspace,
    (fields) => findMissingRoles(resolveFields(fields), hasBlocks).length === 0,
  );
  const units = new Map<string, UnitChoice>();
  const tables = new Map<string, Table>();
  await prober.probeEach(files, (file, probe) => {
    const { shapes, closestFields, isEmpty, hint } = probe;
    if (shapes.length === 0 && !isEmpty)
      throw createMissingColumnsError(file.name, closestFields, resolveFields(closestFields), hint);
    for (const fileShape of shapes) {
      const { shape, partitionFields } = addPartitionFields(fileShape, file, settings.columns);
      const partitionKey = partitionFields.map(({ name, sql }) => `${name}=${sql}`).join();
      const key = (file.format ?? '') + shape.key + partitionKey;
      let table = tables.get(key);
      if (!table) {
        const fields = [...shape.fields, ...partitionFields];
        const columns = resolveColumns(fields, settings.columns, settings.keep);
        checkDistinctColumnNames(file.name, shape.fields, columns);
        const header = createHeaderKey(shape.fields);
        const unitChoice = units.getOrInsertComputed(header, () => new UnitChoice(columns.unit));
        const inference = new FormatInference(columns, unitChoice, settings.dateOrder);
        table = {
          shape,
          fields,
          files: [],
          tolerance: shape.initialTolerance ?? 'regular',
          columns,
          inference,
          pagedFiles: new Set(),
          nestedLists: new Set(),
        };
        tables.set(key, table);
      }
      table.files.push(file);
      if (probe.hasNextPage) table.pagedFiles.add(file);
      if (probe.chain) table.inference.addChain(probe.chain, file.name);
      for (const { name, fields } of probe.nestedTables ?? [])
        if (hasSenderAndReceiver(fields)) table.nestedLists.add(name);
    }
  });

  const foundTables = [...tables.values()];
  // With mixed layouts, `unit` applies only to the files whose layout states none.
  const undecidedChoices = [...units.values()].filter(({ isUndecided }) => isUndecided);
  for (const choice of undecidedChoices.length > 0 ? undecidedChoices : units.values())
    choice.fixedUnit = settings.unit ?? choice.fixedUnit;
  for (const [role, name] of listColumnNames(settings.columns)) {
    if (foundTables.length === 0 || foundTables.some(({ fields }) => findFieldByName(fields, name)))
      continue;
    throw new TsgnError(
      'INVALID_INPUT',
      `No input has a column ${formatValue(name)} to use as ${role}.`,
      { option: 'columns', received: name },
    );
  }
  checkKeptColumnsExist(settings.keep, foundTables);
  return foundTables;
}
