import { readDefinition } from '@/lib/definitions/read-definition';
import { catalog } from '@/lib/engine/catalog';
import type { Engine } from '@/lib/engine/engine';
import { deploy } from './deploy';
import { createFactory } from './factories';
import { notFound, type Scope } from './lookup';
import { loadSamples, type Sample } from './sample-catalog';
import { freeName, runSandboxSql, writeSandboxFile } from './sandbox';
import type { SampleView } from './views';

export async function listSamples(): Promise<SampleView[]> {
  return (await loadSamples()).map(({ definitions, blobs, ...sample }) => ({
    ...sample,
    files: blobs.map(({ path }) => path),
  }));
}

async function findSample(id: string): Promise<Sample> {
  const sample = (await loadSamples()).find((candidate) => candidate.id === id);
  if (!sample) throw notFound(`There is no sample named "${id}".`);
  return sample;
}

export async function uploadSampleFiles(scope: Scope, service: string, id: string): Promise<void> {
  for (const { path, content } of (await findSample(id)).blobs)
    await writeSandboxFile(scope, service, path, content);
}

/** A new factory on the sandbox, with the sample's data in place and its pipelines running. */
export async function createSample(engine: Engine, id: string): Promise<Scope> {
  const { definitions, prepareSql } = await findSample(id);
  const drafts = definitions.map((text) => ({ text, kind: readDefinition(text, catalog).kind }));
  const scope = createFactory(
    engine,
    freeName(id, (name) => engine.factory(name)),
  );
  try {
    const isService = ({ kind }: { kind: string }): boolean => kind === 'linkedService';
    const services = deploy(scope, drafts.filter(isService), { sandbox: true }).map(({ entity }) => entity);
    const [files, sql] = (['files', 'sql'] as const).map((role) =>
      services.find((service) => service.role === role),
    );
    if (files) await uploadSampleFiles(scope, files.name, id);
    if (sql && prepareSql) await runSandboxSql(scope, sql.name, prepareSql, new AbortController().signal);
    deploy(
      scope,
      drafts.filter((draft) => !isService(draft)),
    );
  } catch (error) {
    await engine.deleteFactory(scope.factory);
    throw error;
  }
  return scope;
}
