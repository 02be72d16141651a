import path from 'node:path';
import { checkSet } from '@/lib/definitions/check-set';
import { entityKey, type Model } from '@/lib/definitions/model';
import type { Problem } from '@/lib/definitions/problem';
import { readDefinition, type Definition } from '@/lib/definitions/read-definition';
import { catalog } from '@/lib/engine/catalog';
import { isFolder, readDefinitionFiles, type DefinitionFile } from './definition-files';
import type { ValidatedEntity } from './views';

interface Read {
  file: string;
  definition: Definition;
}

function read({ file, text, unreadable }: DefinitionFile): Read {
  const definition = readDefinition(text, catalog);
  if (unreadable) definition.problems = [definition.locate({ path: [], message: unreadable })];
  return { file, definition };
}

/** A folder is one factory, unless names repeat across subfolders that each have pipelines of their own. */
function factoriesIn(folder: string, files: Read[]): Read[][] {
  const bySubfolder = new Map<string, Read[]>();
  for (const one of files) {
    const [first = '', ...rest] = path.relative(folder, one.file).split(path.sep);
    const subfolder = rest.length > 0 ? first : '';
    const group = bySubfolder.get(subfolder) ?? [];
    group.push(one);
    bySubfolder.set(subfolder, group);
  }
  const names = (group: Read[]): number =>
    new Set(group.map(({ definition: { kind, name } }) => entityKey(kind, name))).size;
  const groups = [...bySubfolder.values()];
  const namesRepeat = groups.reduce((count, group) => count + names(group), 0) > names(files);
  const withPipelines = groups.filter((group) =>
    group.some(({ definition }) => definition.kind === 'pipeline'),
  );
  if (bySubfolder.has('') || !namesRepeat || withPipelines.length < 2) return [files];
  return [...bySubfolder].flatMap(([subfolder, group]) => factoriesIn(path.join(folder, subfolder), group));
}

function referencesOf(model: Model): string[] {
  if (model.kind === 'linkedService') return [];
  if (model.kind === 'dataset') return [entityKey('linkedService', model.linkedServiceName)];
  return [
    ...(model.oneTime?.datasets ?? []).flatMap(referencesOf),
    ...model.activities.flatMap(({ inputs, outputs, linkedServiceName, otherLinkedServices }) => [
      ...[...inputs, ...outputs].map(({ name }) => entityKey('dataset', name)),
      ...[linkedServiceName, ...Object.values(otherLinkedServices)].map((name) =>
        entityKey('linkedService', name),
      ),
    ]),
  ];
}

function validateSet(files: Read[], partial: boolean): ValidatedEntity[] {
  const definitions = files.map(({ definition }) => definition);
  checkSet(definitions, [], catalog, partial);
  const byIdentity = new Map(definitions.map((one) => [entityKey(one.kind, one.name), one]));
  const isRunnable = ({ model, problems }: Definition): boolean =>
    model !== undefined &&
    !problems.some(({ severity, unsupported }) => unsupported || severity === 'error') &&
    referencesOf(model).every((reference) => {
      const target = byIdentity.get(reference);
      return !target || isRunnable(target);
    });
  return files.map(({ file, definition }) => {
    // What Data Factory would accept is valid, whether or not it can run here.
    const problems = definition.problems.map((one): Problem =>
      one.unsupported ? { ...one, severity: 'warning' } : one,
    );
    const valid = !problems.some(({ severity }) => severity === 'error');
    return {
      file,
      kind: definition.kind,
      name: definition.name ?? null,
      valid,
      runnable: isRunnable(definition),
      problems,
    };
  });
}

/** A folder must hold all that it refers to. Files named one by one may refer to entities elsewhere. */
export function validatePaths(locations: string[]): ValidatedEntity[] {
  const files = readDefinitionFiles(locations).map(read);
  if (!locations.some(isFolder)) return validateSet(files, true);
  return factoriesIn(commonFolder(locations), files).flatMap((factory) => validateSet(factory, false));
}

function commonFolder(locations: string[]): string {
  let folder = path.resolve(locations[0] ?? '.');
  while (locations.some((one) => path.relative(folder, one).startsWith('..'))) folder = path.dirname(folder);
  return folder;
}
