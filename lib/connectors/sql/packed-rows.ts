import { open } from 'node:fs/promises';
import { deserialize, serialize } from 'node:v8';
import type { Row } from '../sql-store';

// Not JSON: parsing it interns every short string, which on a column of ids is many times slower.
export const packRows: (batch: Row[]) => Buffer = serialize;
export const unpackRows: (bytes: Uint8Array) => Row[] = deserialize;

/** The batches that are packed in a file one after another, given the bytes that each takes. */
export async function* readPackedRows(path: string, sizes: number[]): AsyncGenerator<Row[]> {
  const file = await open(path);
  try {
    for (const size of sizes) {
      const batch = unpackRows((await file.read(Buffer.alloc(size), 0, size)).buffer);
      if (batch.length > 0) yield batch;
    }
  } finally {
    await file.close();
  }
}
