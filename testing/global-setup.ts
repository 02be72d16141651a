import { bundleProgram, bundleWorkers } from '../scripts/bundle.js';

/** Some tests run child processes, which must match the source. */
export async function setup() {
  await Promise.all([bundleWorkers(), bundleProgram('cli', 'lib/cli/main.ts')]);
}
