import type Iconv from 'iconv-lite';
import { UserError } from '@/lib/errors';

/** The library, once it is known to have this encoding. */
export async function loadEncoding(name: string): Promise<typeof Iconv> {
  const { default: iconv } = await import('iconv-lite');
  if (iconv.encodingExists(name)) return iconv;
  throw new UserError(
    `The encodingName "${String(name)}" is not known. Use a name such as UTF-8, utf-16 or windows-1252.`,
  );
}

/** Matches what an encoding lacks although the library, which takes it for windows-1252, would write it. */
export function beyondEncoding(name: string): RegExp | undefined {
  if (/^(us-)?ascii$/i.test(name)) return /[\u0080-\u{10ffff}]/u;
  return /^(iso-?8859-1|latin-?1)$/i.test(name) ? /[\u0100-\u{10ffff}]/u : undefined;
}
