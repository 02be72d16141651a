import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { zipSync } from 'fflate';
import { packageRoot } from '@/lib/paths';

export interface Sample {
  id: string;
  title: string;
  summary: string;
  /** One entity each, as JSON text, in an order that deploys. */
  definitions: string[];
  /** The first part of a path is the container. */
  blobs: { path: string; content: Uint8Array }[];
  /** In PostgreSQL's dialect, and safe to run again. */
  prepareSql?: string;
  checkSql?: string;
}

/** A sample's `sample.json`. */
interface Manifest {
  title: string;
  summary: string;
  /** The blob that its `activity` folder is zipped into. */
  packageFile?: string;
}

type Files = [path: string, content: Buffer][];

const samplesFolder = path.join(packageRoot, 'samples');

export async function loadSamples(): Promise<Sample[]> {
  const entries = await readdir(samplesFolder, { withFileTypes: true });
  const ids = entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
  return Promise.all(ids.sort().map(loadSample));
}

async function loadSample(id: string): Promise<Sample> {
  const files = await readTree(path.join(samplesFolder, id));
  const text = (name: string): string | undefined => files.find(([file]) => file === name)?.[1].toString();
  const under = (folder: string): Files =>
    files.flatMap(([file, content]) =>
      file.startsWith(folder) ? [[file.slice(folder.length), content]] : [],
    );

  const manifest = await readFile(path.join(samplesFolder, id, 'sample.json'), 'utf8');
  const { title, summary, packageFile } = JSON.parse(manifest) as Manifest;
  const blobs: Sample['blobs'] = under('blobs/').map(([path, content]) => ({ path, content }));
  if (packageFile)
    blobs.push({ path: packageFile, content: zipSync(Object.fromEntries(under('activity/'))) });

  return {
    id,
    title,
    summary,
    definitions: under('definitions/').map(([, content]) => content.toString()),
    blobs,
    prepareSql: text('prepare.sql'),
    checkSql: text('check.sql'),
  };
}

/** In order of path, without the hidden files that desktops leave behind. */
async function readTree(folder: string): Promise<Files> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const files = entries
    .filter((entry) => entry.isFile() && !entry.name.startsWith('.'))
    .map((entry) => path.join(entry.parentPath, entry.name));
  return Promise.all(
    files
      .sort()
      .map(async (file) => [path.relative(folder, file).replaceAll(path.sep, '/'), await readFile(file)]),
  );
}
