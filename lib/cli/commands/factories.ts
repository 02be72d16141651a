import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import type { FactoryView } from '@/lib/services/views';
import { at, Client } from '../client';
import { remote, type ServerOptions } from '../options';
import { describeCounts, fields, print, table } from '../output';

function describe({ name, resourceGroup, location, createdAt, entities, slices }: FactoryView): string {
  return fields({
    ...{ resourceGroupName: resourceGroup, dataFactoryName: name, location, createTime: createdAt },
    ...{ linkedServices: entities.linkedService, datasets: entities.dataset, pipelines: entities.pipeline },
    slices: describeCounts(slices),
  });
}

async function confirmDeletion(name: string, command: Command): Promise<boolean> {
  if (!process.stdin.isTTY)
    command.error('error: deleting a factory needs --yes when no one is there to ask');
  const terminal = createInterface(process.stdin, process.stderr);
  const answer = await terminal.question(`Delete ${name}, with its history and its sandbox data? [y/N] `);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

export function addFactoryCommands(program: Command): void {
  const factory = program.command('factory').description('create, list, show and delete factories');

  remote(factory, 'create <name>', 'create a factory', 'factory create Sales --resource-group Reporting')
    .option('-g, --resource-group <name>', 'recorded for REST clients; it has no other effect')
    .option('--location <location>', 'likewise')
    .action(async (name: string, options: ServerOptions & { resourceGroup?: string; location?: string }) => {
      const { resourceGroup, location } = options;
      const created = await new Client(options).send<FactoryView>('POST', 'factories', {
        name,
        resourceGroup,
        location,
      });
      print(options, created, () => describe(created));
    });

  remote(factory, 'list', 'list the factories', 'factory list --json').action(
    async (options: ServerOptions) => {
      const all = await new Client(options).get<FactoryView[]>('factories');
      const rows = all.map((one) => [
        one.name,
        one.resourceGroup,
        one.entities.pipeline,
        describeCounts(one.slices),
      ]);
      print(options, all, () => table(['DataFactoryName', 'ResourceGroupName', 'Pipelines', 'Slices'], rows));
    },
  );

  remote(factory, 'show <name>', 'show a factory', 'factory show Sales').action(
    async (name: string, options: ServerOptions) => {
      const found = await new Client(options).get<FactoryView>(at`factories/${name}`);
      print(options, found, () => describe(found));
    },
  );

  remote(
    factory,
    'delete <name>',
    'delete a factory, its history and its sandbox',
    'factory delete Sales --yes',
  )
    .option('-y, --yes', 'do not ask')
    .action(async (name: string, options: ServerOptions & { yes?: boolean }, command: Command) => {
      if (!options.yes && !(await confirmDeletion(name, command))) return;
      await new Client(options).send('DELETE', at`factories/${name}`);
      print(options, { deleted: name }, () => `Deleted ${name}.`);
    });
}
