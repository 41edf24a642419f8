import { randomBytes } from 'node:crypto';
import { setImmediate as settle } from 'node:timers/promises';
import { mkdirSync, writeFileSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { forEachPaced } from './map-paced.js';
import {
  JsonMemory,
  runPaced,
  runPacedLast,
  OverrunError,
  runInlineFirst,
  runInThread,
  yieldToOtherTenants,
  TenantLimiter,
  TenantPermit,
} from '../index.js';

const module = 'node_modules/.cache/thread-jobs.mjs';
const job = (name: string, timeoutMs: number) => ({ module, name, timeoutMs });

beforeAll(() => {
  mkdirSync('node_modules/.cache', { recursive: true });
  writeFileSync(
    module,
    `export function block(ms) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms); return 'thread'; }
     export function measure(files) { return { files, sentBytes: files.get('a').buffer.byteLength }; }
     export function spin() { for (;;); }
     export function recurse() { return recurse() + 1; }`,
  );
});

test('a job that runs out of time or stack is stopped, and the pool goes on', async () => {
  await expect(runInThread(job('spin', 50), 'a', null)).rejects.toBeInstanceOf(OverrunError);
  await expect(runInThread(job('recurse', 5000), 'a', null)).rejects.toBeInstanceOf(OverrunError);
  expect(await runInThread(job('block', 5000), 'a', 0)).toBe('thread');
});

test('a large file crosses without the rest of its buffer, and its sender keeps it', async () => {
  const file = randomBytes(4 << 20).subarray(5, 3 << 20);
  const sent = new Map([
    ['a', file],
    ['b', Buffer.from('small')],
  ]);
  const { files, sentBytes }: any = await runInThread(job('measure', 5000), 'bytes', sent);
  expect([file.length, sentBytes]).toEqual([(3 << 20) - 5, (3 << 20) - 5]);
  expect([...sent].map(([path, bytes]) => bytes.equals(files.get(path)))).toEqual([true, true]);
});

test("a job's time does not start while it waits for a thread", async () => {
  const [slow, quick] = [runInThread(job('block', 5000), 'b', 1500), runInThread(job('block', 1000), 'b', 0)];
  expect(await Promise.all([slow, quick])).toEqual(['thread', 'thread']);
});

test('slow work leaves the event loop, and soon is not tried there at all', async () => {
  let tries = 0;
  const spin = () => {
    for (tries++; ;);
  };
  const runs = Array.from({ length: 50 }, () => runInlineFirst(job('block', 5000), spin, 'c', 0));
  expect(new Set(await Promise.all(runs))).toEqual(new Set(['thread']));
  expect(tries).toBeLessThan(10);
});

test("a tenant's surplus waits behind its own work, and past the cap is refused", async () => {
  const limiter = new TenantLimiter({ what: 'jobs', perTenant: 1, total: 2, maxWaiting: 2 });
  const started: string[] = [];
  const release = Promise.withResolvers();
  const run = (tenant: string) => limiter.run(tenant, () => (started.push(tenant), release.promise));
  const runs = ['a', 'a', 'a', 'b'].map(run);
  await expect(run('a')).rejects.toMatchObject({ code: 'tenant_busy', status: 429 });
  await settle();
  expect(started).toEqual(['a', 'b']);
  release.resolve();
  await Promise.all(runs);
  expect(started).toHaveLength(4);
});

test("one tenant's many turns do not go before another's one", async () => {
  const order: string[] = [];
  await Promise.all([...'aaaab'].map((tenant) => yieldToOtherTenants(tenant).then(() => order.push(tenant))));
  expect(order.join('')).toBe('abaaa');
});

test('P5: a tenant holds only so much parsed JSON, and a stopped request waits no longer', async () => {
  const memory = new JsonMemory();
  const json = `[${'{},'.repeat(330_000)}{}]`;
  const reserve = (tenant: string, text = json, { signal } = new AbortController()) =>
    memory.reserve(tenant, text, signal);
  const [first] = await Promise.all([reserve('m'), reserve('m')]);
  let isAdmitted = false;
  const stop = new AbortController();
  const third = reserve('m').then(() => (isAdmitted = true));
  const stopped = reserve('m', json, stop);
  await Promise.all([reserve('other'), reserve('m', '[1]')]);
  stop.abort(new Error('Stopped'));
  await expect(stopped).rejects.toThrow('Stopped');
  expect(isAdmitted).toBe(false);
  first();
  await third;
});

test('P5: a tenant over its share finishes with one large value before it builds the next', async () => {
  const order: string[] = [];
  await runPaced('p', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 80));
  const handle = async (name: string) => {
    await runPacedLast('p', () => order.push(`parse ${name}`));
    await runPaced('p', () => order.push(`store ${name}`));
  };
  await Promise.all([handle('a'), handle('b')]);
  expect(order).toEqual(['parse a', 'store a', 'parse b', 'store b']);
});

test('forEachPaced produces no item after the one that ends it', async () => {
  const produced: number[] = [];
  const items = [1, 2, 3].values().map((item) => produced.push(item));
  await forEachPaced('for-each', items, (item) => item < 2);
  expect(produced).toEqual([1, 2]);
});

test('a wait for a permit can give up, and leaves no claim behind', async () => {
  const limiter = new TenantLimiter({ what: 'jobs', perTenant: 1, maxWaiting: 5 });
  const [first, second, third] = [1, 2, 3].map(
    () => new TenantPermit(limiter, 'a', new AbortController().signal),
  );
  await first!.acquire();
  await expect(second!.acquireWithin(1)).rejects.toMatchObject({ code: 'tenant_busy' });
  first!.release();
  await expect(third!.acquire()).resolves.toBeUndefined();
});
