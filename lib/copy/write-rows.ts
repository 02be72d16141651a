import { createHash } from 'node:crypto';
import type { FileLocation } from '@/lib/connectors/connector';
import type { Column, Receipt, TableColumn } from '@/lib/connectors/sql-store';
import type { StructureColumn } from '@/lib/definitions/columns';
import { UserError } from '@/lib/errors';
import { describeMissingTable } from './check-data';
import type { Endpoint } from './endpoint';
import { fileLocations, pathIn } from './list-files';
import {
  type ColumnMapping,
  columnFinder,
  mapColumns,
  type NamedColumns,
  pairColumns,
  requireColumns,
} from './pair-columns';
import { declaredColumns } from './read-rows';
import { type ColumnPlan, reshaper } from './reshape';
import { mapBatches, release, type Rows, Tally } from './rows';
import { generatedFileName } from './targets';
import { type OlderSettings, toDialect } from './text/dialect';
import { writeText } from './text/write-text';
import { chain, converter, formatter } from './values/convert';
import { limiter } from './values/limits';
import { listColumns } from './wording';

export interface WriteRowsOptions {
  signal: AbortSignal;
  /** The attempt's. A generated file name and the slice identifier derive from it. */
  stableKey: string;
  /** For a table: awaited before its transaction can commit. */
  beforeCommit(receipt: Receipt): Promise<void>;
  mappings?: ColumnMapping[];
  /** For a file: its path from the dataset's folder, in place of the dataset's fileName. */
  fileName?: string;
  older?: OlderSettings;
  cleanupScript?: string;
  sliceIdentifierColumn?: string;
  tally?: Tally;
}

/**
 * Adds the rows to a table in one transaction, or writes them as one file in its format (by default,
 * comma-separated). Resolves to their number. The source's rows may be changed, and it is always released.
 */
export async function writeRows(
  endpoint: Endpoint,
  source: Rows,
  options: WriteRowsOptions,
): Promise<number> {
  try {
    const [location] = endpoint.locations;
    if (!location) throw new UserError(`Slicework cannot write to the type of the dataset ${endpoint.name}.`);
    return location.kind === 'table'
      ? await loadTable(endpoint, location.table, source, options)
      : await writeFile(endpoint, location, source, options);
  } finally {
    await release(source);
  }
}

/** Fails as writing the rows to a file would, and writes nothing. */
export async function checkRows(endpoint: Endpoint, source: Rows, options: WriteRowsOptions): Promise<void> {
  try {
    const content = toText(endpoint, fileLocations(endpoint)[0]?.format, source, options);
    while (!(await content.next()).done);
  } finally {
    await release(source);
  }
}

async function writeFile(
  endpoint: Endpoint,
  location: FileLocation,
  source: Rows,
  options: WriteRowsOptions,
) {
  const { signal, tally = new Tally() } = options;
  let rows = 0;
  const batches = mapBatches(source.batches, (batch) => {
    rows += batch.length;
    return batch;
  });
  const content = toText(endpoint, location.format, { ...source, batches }, options);
  const fileName = options.fileName ?? location.fileName ?? generatedFileName(options.stableKey);
  await (await endpoint.files()).write(pathIn(location, fileName), tally.written(content), signal);
  tally.filesWritten++;
  return rows;
}

function toText(
  endpoint: Endpoint,
  format: FileLocation['format'],
  source: Rows,
  { mappings, older }: WriteRowsOptions,
) {
  const declared: StructureColumn[] | undefined =
    declaredColumns(endpoint) ?? mappings?.map(({ sink }) => ({ name: sink }));
  const indexes =
    declared &&
    pair(source, { owner: `the dataset ${endpoint.name}`, names: declared.map(nameOf) }, mappings);
  const columns = declared ?? source.columns.map(({ name }): StructureColumn => ({ name }));
  const plans = columns.map((column, index) => {
    const from = indexes?.[index] ?? index;
    const given: Column = source.columns[from] ?? { name: column.name, type: 'String' };
    const type = column.type ?? given.type;
    // Here the format and culture say how to write. They say nothing of how the source spelt its text.
    const convert = chain(type === given.type ? undefined : converter(given, type), formatter(type, column));
    return { name: column.name, from, convert };
  });
  return writeText(source.batches, plans, source.columns.length, toDialect(format, older));
}

async function loadTable(endpoint: Endpoint, table: string, source: Rows, options: WriteRowsOptions) {
  const { mappings, signal, beforeCommit, cleanupScript, sliceIdentifierColumn } = options;
  const store = await endpoint.sql();
  const all = await store.describeTable(table, signal);
  if (!all) throw new UserError(`${describeMissingTable(table)} Create it first.`, { code: 'NotFound' });
  const owner = `the table ${table}`;
  const pick = (names: string[], wantedBy: string): TableColumn[] =>
    requireColumns({ owner, names: all.map(nameOf) }, names, wantedBy).map(
      (index) => all[index] as TableColumn,
    );

  const [stamp] = sliceIdentifierColumn ? pick([sliceIdentifierColumn], 'sliceIdentifierColumnName') : [];
  if (stamp && (stamp.type !== 'Byte[]' || (stamp.maxLength ?? Infinity) < 32)) {
    throw new UserError(
      `The slice identifier ${stamp.name} of ${owner} is ${stamp.sqlType}. Make it binary(32), or bytea.`,
    );
  }
  const structure = declaredColumns(endpoint);
  const declared = structure?.map(nameOf) ?? mappings?.map(({ sink }) => sink);
  const chosen = declared
    ? pick(declared, structure ? `the structure of ${endpoint.name}` : 'columnMappings')
    : impliedColumns(source, { owner, names: all.map(nameOf) }, all, stamp);
  const columns = chosen.filter((column) => column !== stamp);
  const generated = columns.find((column) => column.generated);
  if (generated) {
    throw new UserError(
      `The database fills the column ${generated.name} of ${owner} by itself. Give ${endpoint.name} a structure without it.`,
    );
  }

  const indexes = pair(source, { owner, names: columns.map(nameOf) }, mappings);
  const plans = columns.map((column, index): ColumnPlan => {
    const from = indexes[index] as number;
    const spelling = structure?.[chosen.indexOf(column)];
    const convert = converter(source.columns[from] ?? column, column.type, spelling);
    return { name: column.name, from, convert: chain(convert, limiter(column)), required: !column.nullable };
  });
  const batches = mapBatches(source.batches, reshaper(plans, source.columns.length));
  const sliceStamp = stamp && {
    column: stamp.name,
    value: createHash('sha256').update(options.stableKey).digest(),
  };
  return store.load({ table, columns, batches, cleanupScript, sliceStamp }, { signal, beforeCommit });
}

/** With no structure: the columns that the source names, or else all that can be written. */
function impliedColumns(
  source: Rows,
  table: NamedColumns,
  all: TableColumn[],
  stamp?: TableColumn,
): TableColumn[] {
  const find = columnFinder(table);
  const named = source.columns.flatMap((column) => all[find(column.name)] ?? []);
  if (named.length > 0 && named.length === source.columns.length) return named;
  const writable = all.filter((column) => !column.generated && column !== stamp);
  if (source.columns.length <= writable.length) return writable;
  throw new UserError(
    `The source has ${listColumns(source.columns.map(nameOf))}, but ${table.owner} takes ` +
      `${listColumns(writable.map(nameOf))}. Say which to copy in translator.columnMappings.`,
  );
}

function pair(source: Rows, sink: NamedColumns, mappings?: ColumnMapping[]): number[] {
  // Empty files have no columns to pair, and no rows to need them.
  if (source.columns.length === 0) return sink.names.map((_, index) => index);
  source.checkAgainst?.(sink.names);
  const given = { owner: 'the source', names: source.columns.map(nameOf) };
  return mappings
    ? mapColumns(given, sink, mappings)
    : pairColumns(given, sink, 'Say which goes where in translator.columnMappings.');
}

function nameOf(column: { name: string }): string {
  return column.name;
}
