import type { Client, Database, Execute, Parameter } from './database';
import type { RunRecord, SpanRecord } from './records';

export type Write = (client: Client) => Promise<unknown>;

/** Bounds how many statements there are to prepare, and keeps Prisma from splitting one in a transaction of its own. */
const ROWS_PER_STATEMENT = 32;

export function* chunks<Row>(rows: Row[]): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT)
    yield rows.slice(start, start + ROWS_PER_STATEMENT);
}

// prettier-ignore
const RUN_IDENTITY = [
  'id', 'factoryId', 'datasetId', 'datasetName', 'sliceStart', 'sliceEnd', 'pipelineName', 'revision',
  'activityName', 'activityType', 'retryAttempt', 'startedAt',
] as const;
const RUN_PROGRESS = ['status', 'endedAt', 'error', 'output', 'logs', 'commits'] as const;
const RUN_COLUMNS = [...RUN_IDENTITY, ...RUN_PROGRESS];
const SPAN_COLUMNS = ['factoryId', 'datasetId', 'start', 'end', 'record'] as const;

const list = (columns: readonly string[]): string => columns.map((column) => `"${column}"`).join(', ');

function upsert(table: string, columns: readonly string[], key: string[], changing: readonly string[]) {
  const assignments = changing.map((column) => `"${column}" = excluded."${column}"`).join(', ');
  return (rows: string): string =>
    `INSERT INTO "${table}" (${list(columns)}) VALUES ${rows} ON CONFLICT (${list(key)}) DO UPDATE SET ${assignments}`;
}

const saveRuns = upsert('Run', RUN_COLUMNS, ['id'], RUN_PROGRESS);
const saveSpans = upsert('SliceSpan', SPAN_COLUMNS, ['datasetId', 'start'], ['end', 'record']);
const deleteSpans = (rows: string): string =>
  `DELETE FROM "SliceSpan" WHERE ("datasetId", "start") IN (SELECT * FROM (VALUES ${rows}) AS gone)`;

function toParameter(value: unknown): Parameter {
  return value === undefined
    ? null
    : typeof value === 'object'
      ? JSON.stringify(value)
      : (value as Parameter);
}

/** Prisma has no upsert of many rows, and a statement for each row would cost more than the commit. */
async function executeForRows<Row>(
  execute: Execute,
  statement: (rows: string) => string,
  columns: readonly (keyof Row)[],
  rows: Row[],
): Promise<void> {
  const placeholders = `(${columns.map(() => '?').join(',')})`;
  for (const chunk of chunks(rows)) {
    const parameters = chunk.flatMap((row) => columns.map((column) => toParameter(row[column])));
    await execute(statement(chunk.map(() => placeholders).join(',')), parameters);
  }
}

type SpanKey = Pick<SpanRecord, 'datasetId' | 'start'>;

/** The changes of one transaction. Only the last change to each run or span is written. */
export class Batch {
  private readonly runs = new Map<string, RunRecord>();
  private readonly spans = new Map<string, SpanRecord | SpanKey>();
  private readonly writes: Write[] = [];

  saveRun(run: RunRecord): void {
    this.runs.set(run.id, run);
  }

  /** A bare key deletes the span. */
  setSpan(span: SpanRecord | SpanKey): void {
    this.spans.set(`${span.datasetId} ${span.start}`, span);
  }

  /** These run in order, after the runs and spans, so that a deletion takes those too. */
  add(write: Write): void {
    this.writes.push(write);
  }

  commitTo(database: Database): Promise<void> {
    if (this.writes.length === 0) return database.preparedTransaction((execute) => this.writeRows(execute));
    return database.transaction(async (execute, client) => {
      await this.writeRows(execute);
      for (const write of this.writes) await write(client);
    });
  }

  private async writeRows(execute: Execute): Promise<void> {
    const spans = [...this.spans.values()];
    const [kept, gone] = [
      spans.filter((span) => 'record' in span),
      spans.filter((span) => !('record' in span)),
    ];
    await executeForRows(execute, deleteSpans, ['datasetId', 'start'], gone);
    await executeForRows(execute, saveSpans, SPAN_COLUMNS, kept);
    await executeForRows(execute, saveRuns, RUN_COLUMNS, [...this.runs.values()]);
  }
}
