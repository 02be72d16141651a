import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';

/** Reads a key or token, making it first if need be: whole or not at all, and for its owner alone. */
export function readOrCreate(file: string, create: () => string): string {
  if (!existsSync(file)) {
    writeFileSync(`${file}.new`, `${create()}\n`, { mode: 0o600, flush: true });
    renameSync(`${file}.new`, file);
  }
  return readFileSync(file, 'utf8').trim();
}
