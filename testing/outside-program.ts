/**
 * For `describe.skipIf`: says plainly that tests are skipped for want of a program.
 * `.ci/run` installs every such program and sets SLICEWORK_REQUIRE_PROGRAMS, which makes absence a failure.
 */
export function isMissing(program: string, found: unknown) {
  if (found) return false;
  if (process.env.SLICEWORK_REQUIRE_PROGRAMS) throw new Error(`${program} is required but was not found.`);
  process.stderr.write(`SKIPPED: tests that need ${program}, which is not installed.\n`);
  return true;
}
