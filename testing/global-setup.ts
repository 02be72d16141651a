import { bundleWorkers } from '../scripts/bundle.js';

export async function setup() {
  await bundleWorkers();
}
