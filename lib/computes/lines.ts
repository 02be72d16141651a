import type { Readable } from 'node:stream';

export const LONGEST_LINE = 64 * 1024;
const LONGEST_WORD = 512;

/** Calls back with each line of a stream. An endless line is cut, so it cannot fill the server's memory. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  let line = '';
  const finishLine = (): void => {
    onLine(line.length > LONGEST_LINE ? cut(line) : line.replace(/\r$/, ''));
    line = '';
  };
  stream.setEncoding('utf8');
  stream.on('data', (text: string) => {
    text.split('\n').forEach((part, index) => {
      if (index > 0) finishLine();
      if (line.length <= LONGEST_LINE) line += part;
    });
  });
  stream.on('close', () => line && finishLine());
}

/** The cut falls between words, because half a secret would not be recognised and masked. */
function cut(line: string): string {
  const lastWords = line.slice(LONGEST_LINE - LONGEST_WORD, LONGEST_LINE).replace(/\S+$/, '');
  return `${line.slice(0, LONGEST_LINE - LONGEST_WORD)}${lastWords}[the rest of this line was left out]`;
}
