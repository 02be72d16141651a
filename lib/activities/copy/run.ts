import type { SqlQuery } from '@/lib/connectors/sql-store';
import { toArgument } from '@/lib/connectors/sql/parameters';
import { openRows } from '@/lib/connectors/sql/rows';
import { Spool } from '@/lib/connectors/sql/spool';
import { copyBytes, copyRowsByFile } from '@/lib/copy/copy-files';
import { describeLocation, fileLocations, listFiles, pathIn, type SourceFile } from '@/lib/copy/list-files';
import { readRows, type ReadRowsOptions } from '@/lib/copy/read-rows';
import { Tally } from '@/lib/copy/rows';
import { planTargets, type Target } from '@/lib/copy/targets';
import type { OlderSettings } from '@/lib/copy/text/dialect';
import { count } from '@/lib/copy/wording';
import { writeRows, type WriteRowsOptions } from '@/lib/copy/write-rows';
import type { JsonObject } from '@/lib/definitions/json';
import { UserError } from '@/lib/errors';
import type { ActivityContext, ActivityDataset } from '../activity';
import {
  type CopyProperties,
  type FileSink,
  type FileSource,
  isFileSink,
  isFileSource,
  type SqlSink,
  type SqlSource,
} from './schema';

type Context = ActivityContext<CopyProperties>;

export async function runCopy(context: Context): Promise<JsonObject> {
  const { inputs, outputs, log } = context;
  const [input, output] = [inputs[0], outputs[0]];
  if (!input || !output) throw new UserError('A Copy activity needs an input and an output.');
  const tally = new Tally();
  log.system(`Copying ${describe(input)} to ${describe(output)}.`);
  try {
    const rowsCopied = await copy(context, input, output, tally);
    const { source, sink } = context.properties;
    const result = {
      ...(isFileSource(source) && { dataRead: tally.dataRead, filesRead: tally.filesRead }),
      ...(isFileSink(sink) && { dataWritten: tally.dataWritten, filesWritten: tally.filesWritten }),
      ...(rowsCopied !== undefined && { rowsRead: tally.rowsRead, rowsCopied }),
      ...(tally.blankRowsSkipped > 0 && { blankRowsSkipped: tally.blankRowsSkipped }),
      ...(tally.warnings.size > 0 && { warnings: [...tally.warnings.values()] }),
    };
    const amount =
      rowsCopied === undefined ? `${count(tally.dataWritten, 'byte')} unchanged` : count(rowsCopied, 'row');
    const from = isFileSource(source) ? ` from ${count(tally.filesRead, 'file')}` : '';
    const skipped =
      tally.blankRowsSkipped > 0 ? `, and skipped ${count(tally.blankRowsSkipped, 'blank row')}` : '';
    log.system(`Copied ${amount}${from}${skipped}.`);
    return result;
  } finally {
    for (const warning of tally.warnings.values()) log.system(`Warning: ${warning}`);
  }
}

/** Resolves to the number of rows, or to undefined if bytes were copied. */
async function copy(context: Context, input: ActivityDataset, output: ActivityDataset, tally: Tally) {
  const { properties, signal, stableKey } = context;
  const { source, sink, translator } = properties;
  const reading: ReadRowsOptions = isFileSource(source)
    ? { signal, tally, older: olderSourceSettings(source), files: await sourceFiles(input, source, signal) }
    : { signal, tally, query: queryOf(source as SqlSource) };
  const writing: WriteRowsOptions = {
    signal,
    tally,
    stableKey,
    mappings: translator?.columnMappings,
    beforeCommit: (receipt) => context.beforeCommit(output, receipt, true),
    ...(isFileSink(sink) ? { older: olderSinkSettings(sink) } : tableOptions(sink as SqlSink)),
  };
  if (!reading.files && writing.cleanupScript) {
    // In one database, a TRUNCATE would wait for the reader's locks, and the reader for the load, for ever.
    const spool = new Spool(await context.scratchDir());
    return writeRows(output, await openRows(spool.buffer(() => readRows(input, reading), signal)), writing);
  }
  if (!reading.files || !isFileSink(sink)) return writeRows(output, await readRows(input, reading), writing);

  const hasFormat = [input, output].some((dataset) => fileLocations(dataset).some(({ format }) => format));
  const needsRows = reading.older?.skipLineCount || Object.values({ ...writing.older }).some(Boolean);
  const asRows = hasFormat || Boolean(writing.mappings || needsRows);
  const behavior = sink.copyBehavior ?? (asRows ? 'MergeFiles' : undefined);
  let targets = planTargets(reading.files, input, output, behavior, stableKey);
  if (input.linkedService.name === output.linkedService.name) targets = withoutOwnOutput(targets, output);
  if (asRows) return copyRowsByFile(input, output, targets, reading, writing);
  await copyBytes(input, output, targets, { signal, tally });
  return undefined;
}

async function sourceFiles(
  input: ActivityDataset,
  source: FileSource,
  signal: AbortSignal,
): Promise<SourceFile[]> {
  const recursive = source.recursive ?? source.type === 'BlobSource';
  const files = await listFiles(input, { recursive, signal });
  if (files.length > 0) return files;
  // Succeeding would let a wrong path empty the output, or run its cleanup script and load nothing.
  const advice = recursive ? '' : ' To read subfolders too, set "recursive": true on the source.';
  throw new UserError(`There are no files to copy in ${describe(input)}.${advice}`, { code: 'NotFound' });
}

/** An output inside the input's folder would otherwise be read by the next attempt, doubling its rows. */
function withoutOwnOutput(targets: Target[], output: ActivityDataset): Target[] {
  const written = new Set(
    fileLocations(output).flatMap((location) => targets.map(({ fileName }) => pathIn(location, fileName))),
  );
  const isSource = (file: SourceFile): boolean =>
    file.location.fileName !== undefined || !written.has(file.path);
  const remaining = targets
    .map((target) => ({ ...target, files: target.files.filter(isSource) }))
    .filter((target) => target.files.length > 0);
  if (remaining.length > 0) return remaining;
  throw new UserError(
    `Every file to copy is this activity's own output. Give ${output.name} another folder.`,
  );
}

function queryOf(source: SqlSource): SqlQuery | undefined {
  const text = source.sqlReaderQuery || source.query;
  if (text) return { kind: 'query', text };
  if (!source.sqlReaderStoredProcedureName) return undefined;
  const parameters = Object.entries(source.storedProcedureParameters ?? {}).map(([name, { value, type }]) =>
    toArgument(name, value, type),
  );
  return { kind: 'procedure', call: { name: source.sqlReaderStoredProcedureName, parameters } };
}

function olderSourceSettings(source: FileSource): OlderSettings {
  return {
    columnDelimiter: source.blobColumnSeparators,
    skipLineCount: source.skipHeaderLineCount,
    treatEmptyAsNull: source.treatEmptyAsNull,
    nullValues: source.nullValues?.split(','),
  };
}

function olderSinkSettings(sink: FileSink): OlderSettings {
  return { columnDelimiter: sink.blobWriterSeparator, firstRowAsHeader: sink.blobWriterAddHeader };
}

function tableOptions(sink: SqlSink): Partial<WriteRowsOptions> {
  return {
    cleanupScript: sink.sqlWriterCleanupScript || undefined,
    sliceIdentifierColumn: sink.sliceIdentifierColumnName,
  };
}

function describe({ name, locations }: ActivityDataset): string {
  const more = locations.length > 1 ? ` and ${locations.length - 1} more` : '';
  return locations[0] ? `${describeLocation(locations[0])}${more} (${name})` : name;
}
