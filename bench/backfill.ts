import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import path from 'node:path';
import { FolderStore } from '@/lib/connectors/files/folder-store';
import { toIso } from '@/lib/expressions/calendar';
import { formatDateTime } from '@/lib/expressions/date-format';
import { HOUR } from '@/lib/windows/timespan';
import { CONCURRENCY, copyActivity, fileDataset, round, type Figures, type Workbench } from './workbench';

const POLL_INTERVAL = 25;

const fileOf = (folder: string, time: number): string =>
  `${folder}/${formatDateTime({ time }, 'yyyy/MM/dd/HH')}/data.bin`;

/** The same durable copies with no scheduler and no records: what the disk allows. */
async function copiesAlone({ dir }: Workbench, windows: number[]): Promise<number> {
  const store = new FolderStore(dir);
  const queue = windows.values();
  const began = performance.now();
  const work = async (): Promise<void> => {
    for (const time of queue)
      await store.write(fileOf('bare', time), await buffer(await store.read('input.bin')));
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, work));
  return (windows.length / (performance.now() - began)) * 1000;
}

/** Hourly windows, each one copy of a 1 KB file, ten at a time. Timed from deployment until all are recorded Ready. */
export async function backfill(bench: Workbench, count = 1000): Promise<Figures> {
  const end = Date.UTC(2024, 0, 1);
  const windows = Array.from({ length: count }, (_, index) => end - (count - index) * HOUR);
  const hourly = { frequency: 'Hour', interval: 1 };
  await bench.deploy(
    fileDataset('In', hourly, '', 'input.bin', true),
    fileDataset('Out', hourly, "$$Text.Format('out/{0:yyyy/MM/dd/HH}', SliceStart)", 'data.bin'),
  );
  const period = { start: toIso(end - count * HOUR), end: toIso(end) };
  const began = performance.now();
  await bench.deploy({
    name: 'Backfill',
    properties: { activities: [copyActivity('In', 'Out')], ...period },
  });
  while ((await bench.counts()).Ready < count) await setTimeout(POLL_INTERVAL);
  const seconds = (performance.now() - began) / 1000;

  for (const file of windows.map((time) => path.join(bench.dir, fileOf('out', time)))) {
    if (!readFileSync(file).equals(bench.input)) throw new Error(`${file} differs from the input.`);
  }
  const bare = await copiesAlone(bench, windows);
  return {
    windows: count,
    seconds: round(seconds, 2),
    windowsPerSecond: round(count / seconds),
    copiesAlonePerSecond: round(bare),
    shareOfCopiesAlone: round(count / seconds / bare, 2),
  };
}
