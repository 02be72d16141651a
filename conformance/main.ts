// Checks Slicework against test vectors that are kept outside the repository.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '@/lib/errors';
import { packageRoot } from '@/lib/paths';
import { runExpressionCase } from './expressions';
import { runSliceCase } from './slices';

const SUITES: Record<string, (vector: never) => unknown> = {
  'v1-expressions.json': runExpressionCase,
  'v1-slices.json': runSliceCase,
};

const folder = process.argv[2] ?? path.join(packageRoot, '..', 'shared', 'conformance');
let [passed, failed] = [0, 0];

for (const [file, run] of Object.entries(SUITES)) {
  const { cases } = JSON.parse(readFileSync(path.join(folder, file), 'utf8')) as {
    cases: { id: string; expected?: unknown }[];
  };
  for (const vector of cases) {
    let actual: unknown;
    try {
      actual = run(vector as never);
    } catch (error) {
      actual = { error: messageOf(error) };
    }
    if (isDeepStrictEqual(actual, vector.expected ?? undefined)) passed++;
    else {
      failed++;
      console.log(
        `${file} ${vector.id}: expected ${JSON.stringify(vector.expected)}, got ${JSON.stringify(actual)}`,
      );
    }
  }
}
console.log(`conformance: ${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
