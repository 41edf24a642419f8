import { expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();

const check = (admin: Api, { url }: { url: string }) =>
  admin.send('POST', '/v1/skills/check', {
    files: { 'connector.json': JSON.stringify({ name: 'remote', mcp: { url } }) },
  });

test("P5: one tenant's slow installs leave room for another's, and all get their turn", async () => {
  const [greedy, other] = [await stack.tenant(), await stack.tenant()];
  const release = Promise.withResolvers();
  const slow = await startUpstream((_, response) =>
    release.promise.then(() => response.writeHead(500).end()),
  );
  const quick = await startUpstream((_, response) => response.writeHead(500).end());
  const held = Array.from({ length: 8 }, () => check(greedy, slow));
  // A gateway reads four of a tenant's uploads at a time, and each is sent to a worker as two blobs.
  await until(
    async () => (await stack.sql('SELECT FROM blobs WHERE tenant_id = $1', [greedy.tenantId])).length === 8,
  );
  await until(() => slow.requests.length >= 2);

  const { status } = await check(other, quick);
  expect([quick.requests.length > 0, slow.requests.length]).toEqual([true, 2]);
  release.resolve(null);
  expect((await Promise.all(held)).map((reply) => reply.status)).toEqual(Array(8).fill(status));
});
