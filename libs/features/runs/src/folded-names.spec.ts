import { expect, test } from '@jest/globals';
import { toolAlias } from '#shared/dialects';
import { findIgnoringCase } from './folded-names.js';

test("P5: a tool is found by its alias in any case, and each tool's alias is made once", async () => {
  const name = 'long-'.repeat(20);
  let reads = 0;
  const tool: any = {
    get name() {
      reads += 1;
      return name;
    },
  };
  expect(await findIgnoringCase('t', [tool], 'other')).toBeUndefined();
  expect((await findIgnoringCase('t', [tool], toolAlias(name).toUpperCase())) === tool).toBe(true);
  expect(reads).toBe(1);
});
