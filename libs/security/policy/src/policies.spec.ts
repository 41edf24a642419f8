import { setImmediate as nextIteration } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { Policies } from './policies.js';

test('P5: a tenant reads four pages of policy versions at once', async () => {
  const rows = Promise.withResolvers<object[]>();
  const queryInTenant = jest.fn(() => rows.promise);
  const policies = new Policies({ queryInTenant } as any, {} as any, { create: () => ({}) } as any);
  const pages = Array.from({ length: 10 }, () => policies.versions('t', { limit: 3 }));
  await nextIteration();
  expect(queryInTenant).toHaveBeenCalledTimes(4);
  rows.resolve([]);
  expect(await Promise.all(pages)).toEqual(Array(10).fill({ items: [], nextCursor: null }));
});
