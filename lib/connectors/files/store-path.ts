import { UserError } from '@/lib/errors';

/** A path as people write it, with either slash and any number of them, as a FileStore path. */
export function toStorePath(...written: string[]): string {
  return written
    .flatMap((part) => part.split(/[\\/]/))
    .filter((part) => part !== '' && part !== '.')
    .join('/');
}

/** Refuses what is not a FileStore path, so that none can name a place outside its store. */
export function checkStorePath(path: string): void {
  if (path !== '' && /[\\\0]|(^|\/)\.{0,2}(\/|$)/.test(path)) {
    throw new UserError(
      `"${path}" is not a path inside the store. Write names with one / between them, and no "..".`,
    );
  }
}

export function noSuchFile(path: string): UserError {
  return new UserError(`The file ${path} does not exist.`, { code: 'NotFound' });
}
