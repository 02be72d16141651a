import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { Readable } from 'node:stream';
import { UserError } from '@/lib/errors';
import { toIso, toTicks } from '@/lib/expressions/calendar';
import type { RunRecord, RunStatus } from '@/lib/store/records';
import { notFound, type Scope } from './lookup';
import type { Page, RunDetail, RunView } from './views';

export function viewRun(run: RunRecord): RunView {
  const { status, revision, retryAttempt, error, output } = run;
  return {
    // Data Factory's form. Only the first part is needed to find the run.
    id: [run.id, toTicks({ time: run.sliceStart }), toTicks({ time: run.sliceEnd }), run.datasetName].join(
      '_',
    ),
    dataset: run.datasetName,
    sliceStart: toIso(run.sliceStart),
    sliceEnd: toIso(run.sliceEnd),
    pipeline: run.pipelineName,
    activity: run.activityName,
    type: run.activityType,
    startedAt: toIso(run.startedAt),
    endedAt: run.endedAt === undefined ? undefined : toIso(run.endedAt),
    ...{ status, revision, retryAttempt, error, output },
  };
}

export async function listRuns(
  { engine, factory }: Scope,
  { statuses, limit, cursor }: { statuses?: RunStatus[]; limit: number; cursor?: string },
): Promise<Page<RunView>> {
  const runs = await engine.store.runs.recent(factory.record.id, {
    statuses,
    before: cursor,
    limit: limit + 1,
  });
  return {
    items: runs.slice(0, limit).map(viewRun),
    next: runs.length > limit ? runs[limit - 1]?.id : undefined,
  };
}

async function findRun({ engine, factory }: Scope, id: string): Promise<RunRecord> {
  const run = await engine.store.runs.find(factory.record.id, id.replace(/_.*/s, '').toLowerCase());
  if (!run) throw notFound(`There is no run ${id} in ${factory.record.name}.`);
  return run;
}

async function listLogs({ engine }: Scope, run: RunRecord): Promise<RunDetail['logs']> {
  if (run.logs)
    return Object.entries(run.logs).map(([name, text]) => ({ name, size: Buffer.byteLength(text) }));
  engine.supervisor.flushLog(run.id);
  const dir = engine.supervisor.logDir(run);
  // There is no folder until the first line is written, nor when a run that just ended kept its logs inline.
  const names = await readdir(dir).catch(() => []);
  return Promise.all(names.map(async (name) => ({ name, size: (await stat(path.join(dir, name))).size })));
}

export async function getRun(scope: Scope, id: string): Promise<RunDetail> {
  const run = await findRun(scope, id);
  const isUsers = (name: string): number => Number(name.startsWith('user'));
  const logs = (await listLogs(scope, run)).sort(
    (a, b) => isUsers(b.name) - isUsers(a.name) || a.name.localeCompare(b.name, 'en', { numeric: true }),
  );
  return { ...viewRun(run), logs };
}

/** From byte `offset` on, or the last `tail` bytes. */
export async function readLog(
  scope: Scope,
  id: string,
  name: string,
  { offset = 0, tail = Infinity }: { offset?: number; tail?: number } = {},
): Promise<Readable> {
  const run = await findRun(scope, id);
  const log = (await listLogs(scope, run)).find((candidate) => candidate.name === name);
  if (!log) throw notFound(`This run has no log named ${name}.`);
  const start = Math.max(offset, log.size - tail);
  const inline = run.logs?.[name];
  if (inline !== undefined) return Readable.from([Buffer.from(inline).subarray(start)]);
  return createReadStream(path.join(scope.engine.supervisor.logDir(run), name), { start });
}

export async function cancelRun(scope: Scope, id: string): Promise<RunDetail> {
  const run = await findRun(scope, id);
  if (run.status !== 'Running')
    throw new UserError(`This run has already ended: ${run.status}.`, { code: 'Conflict' });
  await scope.engine.supervisor.cancel((live) => live.id === run.id, 'The run was cancelled.');
  return getRun(scope, id);
}
