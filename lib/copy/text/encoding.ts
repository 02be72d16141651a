/** Matches what an encoding lacks although the library, which takes it for windows-1252, would write it. */
export function beyondEncoding(name: string): RegExp | undefined {
  if (/^(us-)?ascii$/i.test(name)) return /[\u0080-\u{10ffff}]/u;
  return /^(iso-?8859-1|latin-?1)$/i.test(name) ? /[\u0100-\u{10ffff}]/u : undefined;
}
