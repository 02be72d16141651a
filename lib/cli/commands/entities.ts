import type { Command } from 'commander';
import type { EntityKind } from '@/lib/definitions/problem';
import type { Deployment, EntitySummary, EntityView, GraphView } from '@/lib/services/views';
import { at, FactoryClient } from '../client';
import { onFactory, time, withWait, type FactoryOptions, type WaitOptions } from '../options';
import { describeCounts, print, table } from '../output';
import { waitIfAsked } from '../wait';
import { deployFiles, type DeployOptions } from './definitions';

const LISTS: Record<EntityKind, (client: FactoryClient, options: FactoryOptions) => Promise<void>> = {
  async linkedService(client, options) {
    const all = (await client.get<EntitySummary[]>('entities')).filter(
      ({ kind }) => kind === 'linkedService',
    );
    const rows = all.map((one) => [one.name, one.type, one.sandboxed ? 'sandbox' : '', one.unusable]);
    print(options, all, () => table(['Name', 'Type', 'Binding', 'Problem'], rows));
  },
  async dataset(client, options) {
    const { datasets } = await client.get<GraphView>('graph');
    const rows = datasets.map((one) => [
      one.name,
      one.type,
      one.schedule,
      one.external,
      describeCounts(one.slices),
    ]);
    print(options, datasets, () => table(['Name', 'Type', 'Availability', 'External', 'Slices'], rows));
  },
  async pipeline(client, options) {
    const { pipelines } = await client.get<GraphView>('graph');
    const rows = pipelines.map((one) => [
      one.name,
      one.start,
      one.end,
      one.paused,
      describeCounts(one.slices),
    ]);
    print(options, pipelines, () => table(['Name', 'Start', 'End', 'Paused', 'Slices'], rows));
  },
};

/** Adds what all three kinds have, and returns the group and its `create`. */
function addGroup(
  program: Command,
  kind: EntityKind,
  word: string,
  sample: string,
  more: string,
): [Command, Command] {
  const noun = word.replace('-', ' ');
  const group = program.command(word).description(`create, list, show and delete ${noun}s${more}`);
  const create = onFactory(
    group,
    'create <file...>',
    `deploy a ${noun} from a JSON file`,
    `${word} create ${sample}.json -f Sales`,
  )
    .option('--force', 'replace one of the same name')
    .action((files: string[], options: DeployOptions & { force?: boolean }) =>
      deployFiles(files, options, !!options.force, kind),
    );

  onFactory(group, 'list', `list the ${noun}s`, `${word} list -f Sales`).action((options: FactoryOptions) =>
    LISTS[kind](new FactoryClient(options), options),
  );
  onFactory(group, 'show <name>', 'print its JSON, secrets masked', `${word} show ${sample} -f Sales`).action(
    async (name: string, options: FactoryOptions) => {
      const entity = await new FactoryClient(options).get<EntityView>(at`entities/${kind}/${name}`);
      print(options, entity, () => entity.text.trimEnd());
    },
  );
  onFactory(group, 'delete <name>', `delete a ${noun}`, `${word} delete ${sample} -f Sales`).action(
    async (name: string, options: FactoryOptions) => {
      await new FactoryClient(options).send('DELETE', at`entities/${kind}/${name}`);
      print(options, { deleted: name }, () => `Deleted ${name}.`);
    },
  );
  return [group, create];
}

function addBindings(group: Command): void {
  const commands = [
    ['bind', 'PUT', 'point it at the sandbox, leaving its JSON as it is', 'the sandbox'],
    ['unbind', 'DELETE', 'point it back at its own address', 'its own address'],
  ] as const;
  for (const [word, method, description, target] of commands) {
    onFactory(group, `${word} <name>`, description, `linked-service ${word} Storage -f Sales`).action(
      async (name: string, options: FactoryOptions) => {
        const service = await new FactoryClient(options).send<EntitySummary>(method, at`bindings/${name}`);
        print(options, service, () => `${service.name} now points at ${target}.`);
      },
    );
  }
}

interface PeriodOptions extends FactoryOptions, WaitOptions {
  start?: string;
  end?: string;
  forceRecalc?: boolean;
  autoResolve?: boolean;
}

function operation(route: string, outcome: string): (name: string, options: PeriodOptions) => Promise<void> {
  return async (name, options) => {
    const client = new FactoryClient(options);
    const { start, end, forceRecalc, autoResolve } = options;
    const body = { start, end, forceRecalc, autoResolve };
    const deployment = await client.send<Deployment>('POST', at`pipelines/${name}/${route}`, body);
    print(options, deployment, () => `${deployment.entity.name} ${outcome}.`);
    await waitIfAsked(client, options, { pipelines: [name] });
  };
}

function addOperations(group: Command): void {
  onFactory(
    group,
    'suspend <name>',
    'start no more slices; running ones finish',
    'pipeline suspend LoadOrders -f Sales',
  )
    .alias('pause')
    .action(operation('pause', 'is paused'));
  withWait(
    onFactory(group, 'resume <name>', 'go on, and catch up', 'pipeline resume LoadOrders -f Sales --wait'),
  ).action(operation('resume', 'is running'));
  onFactory(
    group,
    'terminate <name>',
    'suspend it, and cancel its running slices',
    'pipeline terminate LoadOrders -f Sales',
  ).action(operation('terminate', 'is paused, and its runs are cancelled'));
  const example = 'pipeline set-period LoadOrders -f Sales --start 2016-01-01 --end 2016-02-01';
  withWait(onFactory(group, 'set-period <name>', 'change the active period', example))
    .requiredOption('--start <time>', 'its start', time)
    .option('--end <time>', 'its end; start + 48 hours by default', time)
    .option('--force-recalc', 'run Ready slices again too')
    .option('--auto-resolve', 'shorten the period of another pipeline that makes the same slices')
    .action(operation('period', 'has its new active period'));
}

export function addEntityCommands(program: Command): void {
  const [services, createService] = addGroup(
    program,
    'linkedService',
    'linked-service',
    'Storage',
    '; bind them',
  );
  createService.option('--sandbox', 'bind it to the sandbox');
  addBindings(services);
  addGroup(program, 'dataset', 'dataset', 'Orders', '');
  const [pipelines, createPipeline] = addGroup(
    program,
    'pipeline',
    'pipeline',
    'LoadOrders',
    '; suspend and resume them',
  );
  withWait(createPipeline);
  addOperations(pipelines);
}
