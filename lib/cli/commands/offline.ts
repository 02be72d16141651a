import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import { isFolder } from '@/lib/services/definition-files';
import type { FolderRun } from '@/lib/services/run-folder';
import type { ValidatedEntity } from '@/lib/services/views';
import { define, repeated, time, wholeNumber } from '../options';
import { counted, describeCounts, describeProblem, plain, print, table } from '../output';
import { follow, hasSucceeded } from '../wait';

function describeValidation(entities: ValidatedEntity[]): string {
  const problems = entities.flatMap(({ file, problems: own }) =>
    own.map((problem) => describeProblem({ ...problem, file })),
  );
  const invalid = entities.filter(({ valid }) => !valid).length;
  const pipelines = entities.filter(({ kind }) => kind === 'pipeline');
  const runnable = pipelines.filter((pipeline) => pipeline.runnable).length;
  const summary = `${counted(entities.length, 'definition')}: ${invalid === 0 ? 'all valid' : `${invalid} invalid`}.`;
  return [
    ...problems,
    pipelines.length > 0
      ? `${summary} ${runnable} of ${counted(pipelines.length, 'pipeline')} can run here.`
      : summary,
  ].join('\n');
}

async function validate(paths: string[], options: { json?: boolean }): Promise<void> {
  const { validatePaths } = await import('@/lib/services/validate');
  const entities = validatePaths(paths);
  print(options, { entities }, () => describeValidation(entities));
  if (entities.some(({ valid }) => !valid)) process.exitCode = 1;
}

interface RunOptions extends FolderRun {
  param?: string[];
  keep?: string;
  timeout?: number;
  json?: boolean;
}

async function run(dir: string, options: RunOptions, command: Command): Promise<void> {
  if (options.param)
    command.error('error: --param is for version 2 pipelines; version 1 pipelines have no parameters');
  if (options.end && !options.start) command.error('error: --end needs --start');
  const [{ Engine }, { startFolder }, { progressOf }] = await Promise.all([
    import('@/lib/engine/engine'),
    import('@/lib/services/run-folder'),
    import('@/lib/services/progress'),
  ]);
  const dataDir = options.keep ?? (await mkdtemp(path.join(tmpdir(), 'slicework-run-')));
  const engine = await Engine.open({ dataDir, secretKey: process.env.SLICEWORK_SECRET_KEY });
  const close = async (): Promise<void> => {
    await engine.close();
    if (!options.keep) await rm(dataDir, { recursive: true, force: true });
  };
  // The temporary folder holds the definitions' secrets, so it goes even when interrupted.
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => void close().then(() => process.exit(1)));
  try {
    const { scope, pipelines, warnings } = await startFolder(engine, dir, options);
    for (const warning of warnings) console.error(plain(describeProblem(warning)));
    const progress = await follow(() => progressOf(scope, { pipelines }), {
      timeout: options.timeout,
      forLateData: false,
    });
    const results = await Promise.all(
      pipelines.map(async (name) => ({
        name,
        slices: (await progressOf(scope, { pipelines: [name] })).counts,
      })),
    );
    const report = {
      status: hasSucceeded(progress) ? 'Succeeded' : 'Failed',
      pipelines: results,
      causes: progress.causes,
    };
    print(options, report, () =>
      table(
        ['Pipeline', 'Slices'],
        results.map(({ name, slices }) => [name, describeCounts(slices)]),
      ),
    );
  } finally {
    await close();
  }
}

function existing(location: string, earlier?: string[]): string[] {
  if (!existsSync(location)) throw new InvalidArgumentError('There is no such file or folder.');
  return repeated(location, earlier);
}

function folder(location: string): string {
  if (!isFolder(location)) throw new InvalidArgumentError('There is no such folder.');
  return location;
}

export function addOfflineCommands(program: Command): void {
  define(
    program,
    'validate',
    'check definitions, with no server',
    'validate ./sales',
    'validate Orders.json --json',
  )
    .argument('<path...>', 'files, or folders that each hold a whole factory', existing)
    .option('--json', 'print JSON, for scripts')
    .action(validate);

  define(
    program,
    'run',
    'run a folder’s due slices to their end, with no server',
    'run ./sales --sandbox',
    'run ./sales --pipeline LoadOrders --start 2016-04-01 --end 2016-04-02',
  )
    .argument('<dir>', 'a factory’s definitions', folder)
    .option('--pipeline <name>', 'only this pipeline, and those that feed it')
    .option('--sandbox', 'use the sandbox, filled from the folder’s blobs/ and prepare.sql')
    .option('--start <time>', 'use this active period instead of the pipelines’ own', time)
    .option('--end <time>', 'the end of that period', time)
    .option('--param <name=value>', 'a version 2 pipeline’s parameter', repeated)
    .option('--keep <dir>', 'keep runs, logs and the sandbox in this data folder, for "serve --data"')
    .option('--timeout <seconds>', 'give up after this long', wholeNumber(1))
    .option('--json', 'print JSON, for scripts')
    .action(run);
}
