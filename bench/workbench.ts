import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { randomBytes } from 'node:crypto';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { GraphView, SliceCounts } from '@/lib/services/views';
import { call, startServerProcess, type Api } from '@/testing/server-process';

export const FACTORY = '/api/factories/Bench';
export const CONCURRENCY = 10;

export type Figures = Record<string, string | number>;

export interface Workbench extends Api {
  pid: number;
  /** Holds `input.bin`, and is the host of the linked service `Files`. */
  dir: string;
  input: Buffer;
  deploy(...definitions: object[]): Promise<unknown>;
  counts(): Promise<SliceCounts>;
}

export function fileDataset(
  name: string,
  availability: object,
  folderPath: string,
  fileName: string,
  external = false,
): object {
  const typeProperties = { folderPath, fileName };
  return {
    name,
    properties: { type: 'FileShare', linkedServiceName: 'Files', typeProperties, availability, external },
  };
}

export function copyActivity(input: string, output: string): object {
  return {
    ...{ name: `Copy${output}`, type: 'Copy', inputs: [{ name: input }], outputs: [{ name: output }] },
    typeProperties: { source: { type: 'FileSystemSource' }, sink: { type: 'FileSystemSink' } },
    policy: { concurrency: CONCURRENCY },
  };
}

export const round = (value: number, digits = 0): number => Number(value.toFixed(digits));

/** A new server with default settings, reached only through its API. */
export async function withWorkbench(work: (bench: Workbench) => Promise<Figures>): Promise<Figures> {
  const root = mkdtempSync(path.join(tmpdir(), 'slicework-bench-'));
  const dir = path.join(root, 'files');
  const input = randomBytes(1024);
  mkdirSync(dir);
  writeFileSync(path.join(dir, 'input.bin'), input);
  const server = await startServerProcess(path.join(root, 'data'));
  const deploy = (...definitions: object[]): Promise<unknown> =>
    call(server, 'POST', `${FACTORY}/deploy-all`, {
      drafts: definitions.map((one) => ({ text: JSON.stringify(one) })),
    });
  const counts = async (): Promise<SliceCounts> => {
    const [pipeline] = (await call<GraphView>(server, 'GET', `${FACTORY}/graph`)).pipelines;
    if (!pipeline || pipeline.slices.Failed > 0) throw new Error('The benchmark’s pipeline failed.');
    return pipeline.slices;
  };
  try {
    await call(server, 'POST', '/api/factories', { name: 'Bench' });
    await deploy({
      name: 'Files',
      properties: { type: 'OnPremisesFileServer', typeProperties: { host: dir } },
    });
    return await work({ ...server, dir, input, deploy, counts });
  } finally {
    await server.stop();
    rmSync(root, { recursive: true, force: true });
  }
}
