import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import type { EntityKind } from '@/lib/definitions/problem';
import { UserError } from '@/lib/errors';
import { readDrafts } from '@/lib/services/definition-files';
import type { Deployment, EntityView } from '@/lib/services/views';
import { FactoryClient } from '../client';
import { onFactory, withWait, type FactoryOptions, type WaitOptions } from '../options';
import { counted, describeProblem, plain, print, table } from '../output';
import { waitIfAsked } from '../wait';

export interface DeployOptions extends FactoryOptions, WaitOptions {
  sandbox?: boolean;
}

/** With `mayReplace` false, an entity that exists already stops the deployment. */
export async function deployFiles(
  paths: string[],
  options: DeployOptions,
  mayReplace: boolean,
  kind?: EntityKind,
): Promise<void> {
  const client = new FactoryClient(options);
  const drafts = readDrafts(paths).map((file) => ({ ...file, kind, etag: mayReplace ? '*' : undefined }));
  const deployments = await client
    .send<Deployment[]>('POST', 'deploy-all', { drafts, sandbox: options.sandbox })
    .catch((error: unknown) => {
      const exists = error instanceof UserError && error.code === 'Changed';
      throw exists
        ? new UserError(error.message.replace(/\. Open it.*/, '. Add --force to replace it.'), error)
        : error;
    });
  for (const [index, { warnings }] of deployments.entries()) {
    for (const warning of warnings)
      console.error(plain(describeProblem({ ...warning, file: drafts[index]?.file })));
  }
  const rows = deployments.map(({ entity }) => [
    entity.kind,
    entity.name,
    entity.revision,
    entity.sandboxed ? 'sandbox' : '',
  ]);
  print(options, deployments, () => table(['Deployed', 'Name', 'Revision', 'Binding'], rows));
  const pipelines = deployments
    .filter(({ entity }) => entity.kind === 'pipeline')
    .map(({ entity }) => entity.name);
  await waitIfAsked(client, options, { pipelines });
}

async function exportFactory(dir: string, options: FactoryOptions & { force?: boolean }): Promise<void> {
  const entities = await new FactoryClient(options).get<EntityView[]>('export');
  if (!options.force && existsSync(dir) && readdirSync(dir).length > 0) {
    throw new UserError(
      `${dir} is not empty. Choose another folder, or add --force to write over its files.`,
    );
  }
  const files = entities.map(({ kind, name, text, etag }) => {
    // A name may be longer than a file's, or hold what Windows forbids.
    const safe = name.replace(/["|]/g, '_').slice(0, 60);
    const file = path.join(dir, kind, safe === name ? `${name}.json` : `${safe}.${etag.slice(0, 8)}.json`);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text);
    return file;
  });
  print(options, files, () => `Wrote ${counted(files.length, 'definition')} to ${dir}, with secrets masked.`);
}

export function addDefinitionCommands(program: Command): void {
  const description = 'deploy folders or files of definitions, in any order, all or nothing';
  withWait(onFactory(program, 'deploy <path...>', description, 'deploy ./sales -f Sales --sandbox --wait'))
    .option('--sandbox', 'bind its linked services to the sandbox')
    .action((paths: string[], options: DeployOptions) => deployFiles(paths, options, true));

  onFactory(
    program,
    'export <dir>',
    'write a factory’s definitions to a folder, secrets masked',
    'export ./sales -f Sales',
  )
    .option('--force', 'write into a folder that is not empty')
    .action(exportFactory);
}
