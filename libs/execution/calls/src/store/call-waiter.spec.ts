import { expect, test } from '@jest/globals';
import { Problem } from '#shared/contracts';
import { CallWaiter } from './call-waiter.js';

test("an accepted call is still returned when its tenant's queries are refused during the wait", async () => {
  const row: any = { id: 'a', status: 'queued', args: '{}' };
  const watch = { row, next: () => Promise.reject(new Problem('tenant_busy', 'Busy.')), dispose() {} };
  const waiter = new CallWaiter(
    { stopping: new AbortController().signal } as any,
    { open: () => ({ isCutOff: false, close() {} }) } as any,
    { watch: () => watch } as any,
  );
  expect(await waiter.wait({} as any, row, { isDone: () => false, waitMs: 1000, mayBeStale: true })).toBe(
    row,
  );
});
