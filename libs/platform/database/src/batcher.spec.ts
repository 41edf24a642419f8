import { expect, test } from '@jest/globals';
import { Batcher } from './batcher.js';

test("one tenant's large items neither fill a batch nor go before another's", async () => {
  const batches: string[] = [];
  const batcher = new Batcher(
    async (items: { tenantId: string; bytes: number }[]) => {
      batches.push(items.map(({ tenantId }) => tenantId).join(''));
      return items;
    },
    (item) => item,
  );
  const large = [...'aaa'].map((tenantId) => ({ tenantId, bytes: 1 << 20 }));
  const small = [...'bb'].map((tenantId) => ({ tenantId, bytes: 10 }));
  await Promise.all([...large, ...small].map((item) => batcher.add(item)));
  expect(batches).toEqual(['abb', 'a', 'a']);
});

test("a tenant's first items do not wait for another's backlog", async () => {
  const batches: string[] = [];
  const batcher = new Batcher(
    async (items: string[]) => (batches.push(items.join('')), items),
    (tenantId) => ({ tenantId, bytes: 10 }),
  );
  await Promise.all([...'a'.repeat(600), ...'b'.repeat(20)].map((item) => batcher.add(item)));
  expect(batches).toEqual([
    'a'.repeat(256) + 'b'.repeat(16),
    'a'.repeat(256) + 'b'.repeat(4),
    'a'.repeat(88),
  ]);
});
