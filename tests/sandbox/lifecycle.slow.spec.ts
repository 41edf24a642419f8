import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { containersLabelled } from '../support/sandbox-drivers.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { describeDocker, shell, trustingTenant } from './drivers.js';

describeDocker('containers', () => {
  let stack: Stack;
  let label: string;
  const containers = (...more: string[]) => containersLabelled(label, ...more);

  beforeAll(async () => {
    stack = await Stack.start({
      SKILLYARD_SANDBOX: '',
      SKILLYARD_LEASE_MS: '3000',
      SKILLYARD_SANDBOX_SLOTS: '4',
      SKILLYARD_WORKER_WARM_SANDBOXES: '2',
    });
    label = await stack.engineLabel();
  });
  afterAll(() => stack.stop());

  test('Docker is chosen when an engine answers, and remembered', async () => {
    await stack.waitForSandboxStatus();
    expect(readFileSync(join(stack.env.SKILLYARD_HOME!, 'sandbox'), 'utf8')).toBe('docker\n');
  });

  test('warm sandboxes are capped for a tenant and for the worker, and workspaces outlast them', async () => {
    const [small, large] = await Promise.all([
      trustingTenant(stack, { warmSandboxes: 1 }),
      trustingTenant(stack),
    ]);
    for (const user of ['a', 'b']) await shell(small, `echo ${user} >name`, { user });
    await until(async () => (await containers()).length === 1);

    await Promise.all(['a', 'b', 'c'].map((user) => shell(large, 'true', { user })));

    await until(async () => (await containers()).length === 2);
    expect(await containers(`skillyard.tenant=${small.tenantId}`)).toEqual([]);
    expect((await shell(small, 'cat name', { user: 'a' })).data.stdout).toBe('a\n');
  });

  test('50 sleepers, half abandoned, hold a bounded number of containers, and a killed worker leaves none', async () => {
    const admin = await trustingTenant(stack);
    const mine = () => containers(`skillyard.tenant=${admin.tenantId}`);
    const calls = await Promise.all(
      Array.from({ length: 50 }, () => shell(admin, 'sleep 60', { waitMs: 0 })),
    );
    await until(async () => (await mine()).filter(({ State }) => State === 'running').length === 3);
    const queued = (await admin.get('/v1/calls?status=queued')).items;
    expect(queued).toHaveLength(calls.length - 3);
    const cancel = ({ id }: { id: string }) => admin.ok('POST', `/v1/calls/${id}/cancel`);
    await Promise.all(queued.slice(0, 25).map(cancel));
    expect(await mine()).toHaveLength(3);

    await stack.workers[0]!.stop('SIGKILL');

    await until(async () => (await containers()).length === 0);
    await Promise.all(queued.slice(25).map(cancel));
  });

  test("a frozen worker's sandboxes are reaped by another, which leaves other installs' alone", async () => {
    const frozen = await stack.addWorker();
    const [admin, neighbour] = await Promise.all([trustingTenant(stack), trustingTenant(Stack.shared())]);
    await Promise.all([shell(admin, 'true'), shell(neighbour, 'touch /sandbox/warm')]);

    frozen.child.kill('SIGSTOP');
    try {
      await stack.addWorker({ SKILLYARD_SANDBOX_IDLE_MS: '200' });
      await until(async () => (await containers(`skillyard.tenant=${admin.tenantId}`)).length === 0);
    } finally {
      await frozen.stop('SIGKILL');
    }

    expect((await shell(neighbour, 'ls /sandbox/warm')).status).toBe('succeeded');
    expect((await shell(admin, 'true')).status).toBe('succeeded');
    await until(async () => (await containers()).length === 0);
  });
});

describe('with no engine', () => {
  let stack: Stack;
  beforeAll(async () => {
    stack = await Stack.start({ SKILLYARD_SANDBOX: 'docker' }, { workers: 0 });
    await stack.addWorker({ DOCKER_HOST: `unix://${stack.env.SKILLYARD_HOME}/none.sock` });
  });
  afterAll(() => stack.stop());

  test('nothing runs outside a sandbox: requests fail and say why', async () => {
    const admin = await stack.tenant();
    const why = expect.stringContaining('No Docker engine answers');
    const reasonFor = async (tool: string) =>
      (await admin.get('/v1/tools')).items.find(({ name }: any) => name === tool).unavailable;
    expect(await until(() => reasonFor('python_exec'))).toEqual(why);
    expect(await until(() => reasonFor('broker'))).toEqual(why);

    expect(await admin.send('POST', '/v1/calls', { tool: 'shell', args: { command: 'true' } })).toMatchObject(
      { status: 503, body: { error: why } },
    );
    expect(await admin.send('PUT', '/v1/files/a', 'a')).toMatchObject({
      status: 503,
      body: { code: 'sandbox_unavailable', error: why },
    });
    expect(await admin.call('calculate', { expression: '1 + 1' })).toMatchObject({ status: 'succeeded' });
  });
});
