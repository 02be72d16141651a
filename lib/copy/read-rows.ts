import type { Column, RowSource, SqlQuery, SqlStore } from '@/lib/connectors/sql-store';
import type { StructureColumn } from '@/lib/definitions/columns';
import type { Endpoint } from './endpoint';
import { listFiles, type SourceFile } from './list-files';
import { pairColumns } from './pair-columns';
import { reshaper } from './reshape';
import { mapBatches, release, type Rows, startRows, Tally } from './rows';
import type { OlderSettings } from './text/dialect';
import { readText } from './text/read-text';
import { converter } from './values/convert';

export interface ReadRowsOptions {
  signal: AbortSignal;
  /** Whether a folder's subfolders are read too; true by default. */
  recursive?: boolean;
  /** Read these, from `listFiles`, instead of all the endpoint's files. */
  files?: SourceFile[];
  older?: OlderSettings;
  /** Read this instead of the endpoint's table. */
  query?: SqlQuery;
  tally?: Tally;
}

/**
 * The rows of a table, or of files in their format (by default, comma-separated), in the dataset's structure.
 * Read them to their end, or leave them with `return()`.
 */
export async function readRows(endpoint: Endpoint, options: ReadRowsOptions): Promise<Rows> {
  const { signal, recursive = true, older, tally = new Tally() } = options;
  const structure = declaredColumns(endpoint);
  const tables = endpoint.locations.filter((location) => location.kind === 'table');
  if (tables.length === 0) {
    const files = options.files ?? (await listFiles(endpoint, { recursive, signal }));
    return readText(await endpoint.files(), files, { structure, older, signal, tally });
  }
  const columns = structure?.map((column) => column.name);
  const queries = options.query
    ? [options.query]
    : tables.map(({ table }): SqlQuery => ({ kind: 'table', table, columns }));
  return startRows(readQueries(await endpoint.sql(), queries, structure, signal, tally));
}

/** An empty structure declares nothing. */
export function declaredColumns({ structure }: Endpoint): StructureColumn[] | undefined {
  return structure?.length ? structure : undefined;
}

async function* readQueries(
  store: SqlStore,
  queries: SqlQuery[],
  structure: StructureColumn[] | undefined,
  signal: AbortSignal,
  tally: Tally,
) {
  let columns: Column[] | undefined;
  for (const query of queries) {
    const result = await store.read(query, signal);
    try {
      const wanted = structure ?? columns?.map(({ name, type }) => ({ name, type }));
      const rows = wanted ? conform(result, wanted) : result;
      if (!columns) yield { columns: (columns = rows.columns) };
      for await (const batch of rows.batches) {
        tally.rowsRead += batch.length;
        yield batch;
      }
    } finally {
      await release(result);
    }
  }
}

function conform(result: RowSource, structure: StructureColumn[]): RowSource {
  const indexes = pairColumns(
    { owner: "the query's result", names: result.columns.map((column) => column.name) },
    { owner: "the input's structure", names: structure.map((column) => column.name) },
    'Make the structure list the columns that the query returns.',
  );
  const plans = structure.map((declared, index) => {
    const from = indexes[index] as number;
    const given = result.columns[from] as Column;
    const { name, type = given.type } = declared;
    if (type === given.type) return { name, from, column: { ...given, name } };
    return { name, from, column: { name, type }, convert: converter(given, type, declared) };
  });
  return {
    columns: plans.map((plan) => plan.column),
    batches: mapBatches(result.batches, reshaper(plans, result.columns.length)),
  };
}
