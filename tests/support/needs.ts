import { describe } from '@jest/globals';

/** `describe` for tests that need a program. Without it they are skipped with the reason shown; in CI that fails. */
export function describeIf(isPresent: boolean, missing: string) {
  if (isPresent) return describe;
  if (process.env.CI) throw new Error(`CI must not skip tests: ${missing}`);
  process.stderr.write(`Skipping tests: ${missing}\n`);
  return describe.skip;
}
