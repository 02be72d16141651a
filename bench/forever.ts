import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { call } from '@/testing/server-process';
import { copyActivity, FACTORY, fileDataset, round, type Figures, type Workbench } from './workbench';

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Linux only. */
function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

/** A 15-minute pipeline from 2015 to 9999, watched for some seconds while it works through its past. */
export async function forever(bench: Workbench, seconds = 20): Promise<Figures> {
  const availability = { frequency: 'Minute', interval: 15 };
  await bench.deploy(
    fileDataset('In', availability, '', 'input.bin', true),
    fileDataset(
      'Out',
      availability,
      "$$Text.Format('out/{0:yyyy/MM/dd}', SliceStart)",
      "$$Text.Format('{0:HHmm}', SliceStart)",
    ),
  );
  const properties = {
    activities: [copyActivity('In', 'Out')],
    start: '2015-01-01T00:00:00Z',
    end: '9999-09-09',
  };
  const began = performance.now();
  const deployMs = await timed(() => bench.deploy({ name: 'Forever', properties }));
  while ((await bench.counts()).Ready === 0) await setTimeout(1);
  const firstReadyMs = performance.now() - began;

  const routes = ['graph', 'datasets/Out/slices', 'datasets/Out/slices?state=Ready', 'runs'];
  const latencies: number[] = [];
  while (performance.now() - began < seconds * 1000) {
    for (const route of routes) latencies.push(await timed(() => call(bench, 'GET', `${FACTORY}/${route}`)));
    await setTimeout(150);
  }
  const { Ready, Waiting, InProgress } = await bench.counts();
  latencies.sort((a, b) => a - b);
  return {
    slices: Ready + Waiting + InProgress,
    deployMs: round(deployMs),
    firstReadyMs: round(firstReadyMs),
    ready: Ready,
    queryMsAt95thPercentile: round(latencies[Math.floor(latencies.length * 0.95)] ?? NaN),
    peakMegabytes: round(peakMegabytes(bench.pid)),
  };
}
