import { createWriteStream, mkdirSync } from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import { runRecord } from '@/lib/server/routes/v1-records';
import type { RunDetail, RunView, SliceDetail } from '@/lib/services/views';
import { RUN_STATUSES } from '@/lib/store/records';
import { at, bodyOf, FactoryClient, withQuery } from '../client';
import { onFactory, oneOf, time, wholeNumber, type FactoryOptions } from '../options';
import { fields, plain, print, table } from '../output';

const FOLLOW_INTERVAL = 200;

async function printRuns(
  client: FactoryClient,
  options: FactoryOptions,
  runs: RunView[] | RunView,
  brief = false,
) {
  const factory = await client.factory();
  const all = [runs].flat();
  const records = all.map((run) => runRecord(factory, run));
  const rows = all.map((run) => [
    run.startedAt,
    run.status,
    run.dataset,
    run.sliceStart,
    run.id.replace(/_.*/s, ''),
    run.error,
  ]);
  print(options, Array.isArray(runs) ? records : records[0], () => {
    if (all.length === 0) return 'No runs.';
    return brief
      ? table(['Started', 'Status', 'Dataset', 'Slice', 'Id', 'Error'], rows)
      : records.map(fields).join('\n\n');
  });
}

interface ListOptions extends FactoryOptions {
  start?: string;
  status?: string;
  limit: number;
}

async function listRuns(dataset: string | undefined, options: ListOptions, command: Command): Promise<void> {
  const { start, status, limit } = options;
  if (!dataset !== !start) command.error('error: give both a dataset and --start, or neither');
  const client = new FactoryClient(options);
  if (!dataset || !start)
    return printRuns(client, options, await client.list<RunView>('runs', { status }, limit), true);
  const { runs } = await client.get<SliceDetail>(at`datasets/${dataset}/slices/${start}`);
  await printRuns(client, options, runs.filter((run) => !status || run.status === status).reverse());
}

interface LogOptions extends FactoryOptions {
  file?: string;
  follow?: boolean;
  save?: string;
}

async function saveLogs(client: FactoryClient, id: string, dir: string, options: LogOptions): Promise<void> {
  const { logs } = await client.get<RunDetail>(at`runs/${id}`);
  mkdirSync(dir, { recursive: true });
  const files = logs.map(({ name }) => path.join(dir, path.basename(name)));
  for (const file of files) {
    await pipeline(
      bodyOf(await client.fetch('GET', at`runs/${id}/logs/${path.basename(file)}`)),
      createWriteStream(file),
    );
  }
  print(options, files, () => files.join('\n') || 'This run has no logs yet.');
}

async function showLogs(id: string, options: LogOptions): Promise<void> {
  const client = new FactoryClient(options);
  if (options.save) return saveLogs(client, id, options.save, options);
  if (options.json) return print(options, (await client.get<RunDetail>(at`runs/${id}`)).logs, String);
  const offsets = new Map<string, number>();
  let lastShown: string | undefined;
  for (;;) {
    const run = await client.get<RunDetail>(at`runs/${id}`);
    const isLive = options.follow && run.status === 'Running';
    const wanted = run.logs.filter(({ name }) => !options.file || name === options.file);
    // A log that a finished run lacks is asked for all the same, so that the server names the mistake.
    if (options.file && wanted.length === 0 && !isLive) wanted.push({ name: options.file, size: Infinity });
    for (const { name, size } of wanted) {
      let offset = offsets.get(name) ?? 0;
      if (offset >= size) continue;
      if (!options.file && lastShown !== name) console.log(`${lastShown ? '\n' : ''}==> ${name} <==`);
      lastShown = name;
      const decoder = new TextDecoder();
      for await (const chunk of bodyOf(
        await client.fetch('GET', withQuery(at`runs/${id}/logs/${name}`, { offset })),
      )) {
        process.stdout.write(process.stdout.isTTY ? plain(decoder.decode(chunk, { stream: true })) : chunk);
        offset += chunk.length;
      }
      offsets.set(name, offset);
    }
    if (!isLive) return;
    await setTimeout(FOLLOW_INTERVAL);
  }
}

export function addRunCommands(program: Command): void {
  const runs = program.command('runs').description('list, show and cancel activity runs');
  onFactory(
    runs,
    'list [dataset]',
    'list the runs of one slice, or the latest of all',
    'runs list Orders --start 2016-04-01T05:00 -f Sales',
    'runs list -f Sales --status FailedExecution',
  )
    .option('--start <time>', 'the dataset’s slice', time)
    .option('--status <status>', RUN_STATUSES.join(', '), oneOf(RUN_STATUSES))
    .option('--limit <count>', 'at most this many of the latest', wholeNumber(1), 50)
    .action(listRuns);
  const single = [
    ['show', 'show one run', 'GET', ''],
    ['cancel', 'cancel a run, which fails its slice', 'POST', '/cancel'],
  ] as const;
  for (const [word, description, method, suffix] of single) {
    onFactory(runs, `${word} <id>`, description, `runs ${word} <id> -f Sales`).action(
      async (id: string, options: FactoryOptions) => {
        const client = new FactoryClient(options);
        await printRuns(client, options, await client.send<RunView>(method, at`runs/${id}` + suffix));
      },
    );
  }

  onFactory(
    program,
    'logs <run-id>',
    'print, follow or save a run’s logs',
    'logs <id> -f Sales --follow',
    'logs <id> -f Sales --file user-0.log',
    'logs <id> -f Sales --save ./logs',
  )
    .option('--file <name>', 'only this log')
    .option('--follow', 'keep printing until the run ends')
    .option('--save <dir>', 'download them into a folder')
    .action(showLogs);
}
