import { setImmediate as settle } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { Pages } from './pages.js';

test("a page's time does not start while it waits for a thread", async () => {
  const busy = Promise.withResolvers<object>();
  const pages = new Pages({} as any, {} as any, { onStop: jest.fn() } as any);
  Object.assign(pages, { pool: Promise.resolve({ run: () => busy.promise }) });
  const clocks = jest.spyOn(AbortSignal, 'timeout');
  const { signal } = new AbortController();
  const reads = ['a', 'a', 'b', 'b', 'c'].map((id) =>
    pages.read({ tenant: { id }, signal } as any, 'duckduckgo', {} as any, undefined),
  );
  await settle();
  expect(clocks).toHaveBeenCalledTimes(4);
  busy.resolve({ result: [] });
  await Promise.all(reads);
  expect(clocks).toHaveBeenCalledTimes(5);
});
