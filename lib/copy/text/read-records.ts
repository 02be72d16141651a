import { setImmediate } from 'node:timers/promises';
import iconv from 'iconv-lite';
import type { FileStore } from '@/lib/connectors/file-store';
import { UserError } from '@/lib/errors';
import type { Tally } from '../rows';
import type { Dialect } from './dialect';
import { countLineEnds, DelimitedParser, type Records } from './parser';

/** A millisecond or two of work, after which the event loop gets a turn. */
const PIECE_BYTES = 64 * 1024;

export async function* readRecords(
  store: FileStore,
  file: string,
  dialect: Dialect,
  { signal, tally }: { signal: AbortSignal; tally: Tally },
): AsyncGenerator<Records> {
  const { encodingName } = dialect;
  const decoder = iconv.getDecoder(encodingName, { fatal: true });
  const parser = new DelimitedParser(dialect, file);
  const decode = (piece?: Buffer): string => {
    try {
      return (piece ? decoder.write(piece) : decoder.end()) ?? '';
    } catch (error) {
      const [good = ''] = piece ? iconv.decode(piece, encodingName).split('\ufffd', 1) : [];
      throw new UserError(
        `${file} is not ${encodingName} text, from line ${parser.line + countLineEnds(good)} or soon after. Set ` +
          'encodingName in the format, such as "windows-1252" or "utf-16". To copy a file that is not text, leave out format.',
        { cause: error },
      );
    }
  };

  // Each piece is held until the next arrives, so that a small file is parsed in one go.
  let held = '';
  for await (const chunk of (await store.read(file, signal)) as AsyncIterable<Buffer>) {
    tally.dataRead += chunk.length;
    for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
      if (held !== '') {
        yield parser.parse(held, false);
        await setImmediate();
        signal.throwIfAborted();
      }
      held = decode(chunk.subarray(start, start + PIECE_BYTES));
    }
  }
  tally.filesRead++;
  yield parser.parse(held + decode(), true);
}
