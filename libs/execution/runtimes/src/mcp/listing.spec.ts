import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { listAll } from './listing.js';

test('P5: a tenant holds four large lists at once, and its small lists do not wait for them', async () => {
  const { signal } = new AbortController();
  const lastPage = Promise.withResolvers<object>();
  let stalled = 0;
  const list = (tenantId: string, first: object, isStalled: boolean) => {
    const request = async (_: string, { cursor }: any) => {
      if (!cursor) return { resources: [first], nextCursor: 'next' };
      return isStalled ? (stalled++, lastPage.promise) : { resources: ['last'] };
    };
    return listAll(tenantId, { request } as any, 'resources/list', 'resources', signal);
  };
  const large = { values: Array(20_000).fill(0) };
  const lists = Array.from({ length: 10 }, () => list('t', large, true));
  expect(await list('t', {}, false)).toEqual([{}, 'last']);
  expect(await list('other', large, false)).toEqual([large, 'last']);
  await nextTurn();
  expect(stalled).toBe(4);

  lastPage.resolve({ resources: ['last'] });
  expect(await Promise.all(lists)).toEqual(Array(10).fill([large, 'last']));
});
