import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { decodeDefinition } from '@/lib/definitions/decode';
import { messageOf, UserError } from '@/lib/errors';

export interface DefinitionFile {
  file: string;
  text: string;
  /** Why it has no text. */
  unreadable?: string;
}

const MAX_FILE_BYTES = 8_000_000;
/** `blobs` holds a factory's test data; `bin` and `obj` hold Visual Studio's copies. */
const SKIPPED_FOLDER = /^(\.|(node_modules|blobs|bin|obj)$)/i;

function readDefinitionFile(file: string): DefinitionFile {
  try {
    if (statSync(file).size > MAX_FILE_BYTES) throw new UserError('A definition can be at most 2 MB long.');
    return { file, text: decodeDefinition(readFileSync(file)) };
  } catch (error) {
    return { file, text: '', unreadable: messageOf(error) };
  }
}

/** Every definition below a folder. JSON that is plainly something else, such as package.json, is passed over. */
function readDefinitionFolder(folder: string): DefinitionFile[] {
  return readdirSync(folder, { withFileTypes: true })
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const file = path.join(folder, entry.name);
      if (entry.isDirectory()) return SKIPPED_FOLDER.test(entry.name) ? [] : readDefinitionFolder(file);
      if (!/^[^.].*\.json$/i.test(entry.name)) return [];
      const read = readDefinitionFile(file);
      return read.unreadable || /\b(properties|typeProperties|activities)\W{0,3}\s*:/i.test(read.text)
        ? [read]
        : [];
    });
}

export function isFolder(location: string): boolean {
  return statSync(location, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

export function readDefinitionFiles(locations: string[]): DefinitionFile[] {
  const files = locations.flatMap((one) =>
    isFolder(one) ? readDefinitionFolder(one) : [readDefinitionFile(one)],
  );
  if (files.length === 0) throw new UserError(`There is no definition in ${locations.join(', ')}.`);
  return files;
}

/** For deploying, when one unreadable file stops them all. */
export function readDrafts(locations: string[]): DefinitionFile[] {
  const files = readDefinitionFiles(locations);
  const bad = files.find(({ unreadable }) => unreadable);
  if (bad) throw new UserError(`${bad.file}: ${bad.unreadable}`);
  return files;
}
