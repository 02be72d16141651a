import type { Range } from '@/lib/windows/range';
import type { Client } from './database';
import type { Run } from './generated/client';
import type { Journal } from './journal';
import { RUN_STATUSES, type RunRecord, type RunStatus } from './records';

const parse = <T>(json: string | null | undefined): T | undefined =>
  json ? (JSON.parse(json) as T) : undefined;

function toRecord(row: Omit<Run, 'logs'> & Partial<Run>): RunRecord {
  return {
    ...row,
    status: row.status as RunStatus,
    sliceStart: Number(row.sliceStart),
    sliceEnd: Number(row.sliceEnd),
    startedAt: Number(row.startedAt),
    endedAt: row.endedAt === null ? undefined : Number(row.endedAt),
    error: row.error ?? undefined,
    output: parse(row.output),
    logs: parse(row.logs),
    commits: parse(row.commits),
  };
}

/** Reads runs, once the journal has written what it holds. Lists are newest first, and leave out the logs. */
export class RunStore {
  constructor(
    private readonly reader: Client,
    private readonly journal: Journal,
  ) {}

  async find(factoryId: string, id: string): Promise<RunRecord | undefined> {
    await this.journal.durable();
    const row = await this.reader.run.findUnique({ where: { id } });
    return row?.factoryId === factoryId ? toRecord(row) : undefined;
  }

  async recent(
    factoryId: string,
    { statuses, before, limit }: { statuses?: RunStatus[]; before?: string; limit?: number },
  ): Promise<RunRecord[]> {
    await this.journal.durable();
    // One query for each status reads the index in order; `IN` would sort every match.
    const lists = await Promise.all(
      (statuses ?? RUN_STATUSES).map((status) =>
        this.reader.run.findMany({
          where: { factoryId, status, id: { lt: before } },
          orderBy: { id: 'desc' },
          take: limit,
          omit: { logs: true },
        }),
      ),
    );
    return lists
      .flat()
      .sort((a, b) => (a.id < b.id ? 1 : -1))
      .slice(0, limit)
      .map(toRecord);
  }

  /** The runs of the slices that start in any of the ranges. */
  async ofSlices(datasetIds: string[], ranges: Range[]): Promise<RunRecord[]> {
    await this.journal.durable();
    const runs: RunRecord[] = [];
    for (const { start, end } of ranges) {
      const rows = await this.reader.run.findMany({
        where: { datasetId: { in: datasetIds }, sliceStart: { gte: start, lt: end } },
        omit: { logs: true },
      });
      for (const row of rows) runs.push(toRecord(row));
    }
    return runs.sort((a, b) => (a.id < b.id ? 1 : -1));
  }
}
