import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { readDefinition } from '@/lib/definitions/read-definition';
import { catalog } from '@/lib/engine/catalog';
import type { Engine } from '@/lib/engine/engine';
import { packageRoot } from '@/lib/paths';
import { readDrafts } from './definition-files';
import { deploy, type Draft } from './deploy';
import { createFactory } from './factories';
import { freeName, notFound, type Scope } from './lookup';
import { blobsIn, fillSandbox, scriptIn, uploadBlobs } from './sandbox-data';
import type { SampleView } from './views';

/** Each folder here is a factory that `slicework run` can run too, with a title and summary in sample.json. */
const SAMPLES = path.join(packageRoot, 'samples');

function sampleIds(): string[] {
  const entries = readdirSync(SAMPLES, { withFileTypes: true });
  return entries.flatMap((entry) => (entry.isDirectory() ? [entry.name] : [])).sort();
}

function folderOf(id: string): string {
  if (!sampleIds().includes(id)) throw notFound(`There is no sample named "${id}".`);
  return path.join(SAMPLES, id);
}

export function listSamples(): SampleView[] {
  return sampleIds().map((id) => {
    const folder = folderOf(id);
    const about = JSON.parse(readFileSync(path.join(folder, 'sample.json'), 'utf8')) as Pick<
      SampleView,
      'title' | 'summary' | 'edit'
    >;
    const [prepareSql, checkSql] = [scriptIn(folder, 'prepare.sql'), scriptIn(folder, 'check.sql')];
    return { id, ...about, prepareSql, checkSql, files: blobsIn(folder).map((blob) => blob.path) };
  });
}

export function uploadSampleFiles(scope: Scope, service: string, id: string): Promise<void> {
  return uploadBlobs(scope, service, folderOf(id));
}

/** A new factory on the sandbox, with the sample's data in place and its pipelines running. */
export async function createSample(engine: Engine, id: string): Promise<Scope> {
  const drafts = readDrafts([folderOf(id)]);
  const isPipeline = ({ text }: Draft): boolean => readDefinition(text, catalog).kind === 'pipeline';
  const scope = createFactory(
    engine,
    freeName(id, (name) => engine.factory(name)),
  );
  try {
    deploy(
      scope,
      drafts.filter((draft) => !isPipeline(draft)),
      { sandbox: true },
    );
    await fillSandbox(scope, folderOf(id));
    deploy(scope, drafts.filter(isPipeline));
  } catch (error) {
    await engine.deleteFactory(scope.factory);
    throw error;
  }
  return scope;
}
