import { type messages, protocol } from '@electric-sql/pglite';
import type { Row } from '@/lib/connectors/sql-store';

const DATA_ROW = 'D'.charCodeAt(0);
/** A message begins with its kind, and a length that counts itself. */
const HEADER_BYTES = 5;

/** Takes PostgreSQL's reply in chunks. Rows are read here, as PGlite's parser allocates a buffer for each value. */
export function replyParser(
  onRow: (row: Row) => void,
  onMessage: (message: messages.BackendMessage) => void,
): (chunk: Uint8Array) => void {
  const parser = new protocol.Parser();
  let held: Buffer[] = [];
  let missing = HEADER_BYTES;
  return (chunk) => {
    // A copy, since the chunk is WebAssembly's own memory.
    held.push(Buffer.from(chunk));
    missing -= chunk.length;
    if (missing > 0) return;
    const bytes = Buffer.concat(held);
    const endOf = (start: number): number =>
      start + (start + HEADER_BYTES > bytes.length ? HEADER_BYTES : 1 + bytes.readUInt32BE(start + 1));
    let start = 0;
    for (let end; (end = endOf(start)) <= bytes.length; start = end) {
      if (bytes[start] === DATA_ROW) onRow(rowAt(bytes, start + HEADER_BYTES));
      else parser.parse(bytes.subarray(start, end), onMessage);
    }
    held = [bytes.subarray(start)];
    missing = endOf(start) - bytes.length;
  };
}

function rowAt(bytes: Buffer, start: number): Row {
  const row: Row = [];
  for (let left = bytes.readUInt16BE(start), at = start + 2; left > 0; left--) {
    const length = bytes.readInt32BE(at);
    at += 4;
    row.push(length < 0 ? null : bytes.toString('utf8', at, (at += length)));
  }
  return row;
}
