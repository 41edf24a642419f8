import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { toProblem, WorkerRpc } from './worker-rpc.js';

test.each([
  ['Connection terminated unexpectedly', 503],
  ['Connection is closed.', 503],
  ['undefined is not a function', 500],
])('a request that a worker fails with "%s" is answered with %d', (message, status) => {
  expect(toProblem(new Error(message), 'delete-file').status).toBe(status);
});

test("P5: a tenant's surplus requests wait outside the shared queue, and no longer than their timeout", async () => {
  const jobs: any[] = [];
  let reply: any;
  const redis = { assertReady() {}, queue: () => ({ add: async (_: string, job: any) => jobs.push(job) }) };
  const bus = { subscribe: (_: unknown, listener: unknown) => (reply = listener) };
  const rpc = new WorkerRpc(redis as any, bus as any, {} as any);
  const request = (tenantId: string, timeoutMs = 60_000) =>
    rpc.request({ name: 'get', timeoutMs, input: z.any(), output: z.string() }, { tenantId });
  const requests = [...'aaaaaaaaaab'].map((tenantId) => request(tenantId));
  await expect(request('a', 20)).rejects.toMatchObject({ code: 'unavailable' });
  expect(jobs.map(({ input }) => input.tenantId).join('')).toBe('aaaaaaaab');
  for (const { id } of jobs) {
    reply({ id, output: 'done' });
    await new Promise(setImmediate);
  }
  expect([await Promise.all(requests), jobs.length]).toEqual([Array(11).fill('done'), 11]);
});
