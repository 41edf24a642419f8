import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { containersLabelled, dockerClient } from '../support/sandbox-drivers.js';
import { Stack, uniqueName } from '../support/stack.js';
import { until } from '../support/until.js';
import { describeDocker, sandboxImage, shell } from './drivers.js';

const broker = (api: Api, action: string, args: object = {}, options?: object) =>
  api.call('broker', { action, ...args }, options);

describeDocker('broker', () => {
  let stack: Stack;
  let image: string;
  /** It stops at once when asked. */
  const command = 'trap exit TERM; echo "hello $WHO"; echo oops >&2; sleep 100 & wait';

  async function tenant() {
    const admin = await stack.tenant();
    await stack.operator.ok('PATCH', `/v1/tenants/${admin.tenantId}`, {
      tiers: { PRIVILEGED: { riskCheck: false, perHour: null } },
    });
    return admin;
  }

  beforeAll(async () => {
    image = sandboxImage();
    stack = await Stack.start({
      SKILLYARD_SANDBOX: 'docker',
      SKILLYARD_BROKER_IMAGES: image,
      SKILLYARD_BROKER_CONTAINERS: '2',
    });
  });
  afterAll(() => stack.stop());

  test('a container is run, read, stopped, started and removed, confined throughout', async () => {
    const admin = await tenant();
    const container = 'greeter';
    expect((await broker(admin, 'images')).data).toEqual({ images: [{ image, pulled: true }] });

    const { data } = await broker(admin, 'run', {
      image,
      name: container,
      command,
      env: { WHO: 'hidden-value' },
    });

    expect(data).toMatchObject({ name: container, state: 'running' });
    expect(await (await dockerClient()).getContainer(data.id).inspect()).toMatchObject({
      Mounts: [],
      Config: { User: '1000:1000' },
      HostConfig: {
        Privileged: false,
        NetworkMode: 'none',
        ReadonlyRootfs: true,
        CapDrop: ['ALL'],
        Memory: 512 << 20,
        PidsLimit: 256,
      },
    });
    await until(
      async () =>
        (await broker(admin, 'logs', { container })).output.split('\n').sort().join() ===
        ',hello hidden-value,oops',
    );
    const inspected = await broker(admin, 'inspect', { container: data.id });
    expect(inspected.data.env).toContain('WHO=[hidden]');
    expect(inspected.output).not.toContain('hidden-value');
    expect((await broker(admin, 'stats', { container })).data).toMatchObject({
      processes: 2,
      memoryLimitBytes: 512 << 20,
    });
    for (const [action, state] of [
      ['restart', 'running'],
      ['stop', 'exited'],
      ['start', 'running'],
      ['rm', 'removed'],
    ]) {
      expect((await broker(admin, action!, { container })).data).toMatchObject({ state });
    }
    expect((await broker(admin, 'ps')).data).toEqual({ containers: [] });
  });

  test("it sees neither the platform's containers, nor another tenant's or user's", async () => {
    const [admin, other] = await Promise.all([tenant(), tenant()]);
    await shell(admin, 'true');
    const [sandbox] = await containersLabelled(`skillyard.tenant=${admin.tenantId}`);
    const { data: theirs } = await broker(other, 'run', { image, name: 'theirs', command }, { user: 'ann' });

    expect((await broker(admin, 'ps')).data).toEqual({ containers: [] });
    expect((await broker(other, 'ps', { container: 'a' })).note).toContain('ignored: container.');
    expect((await broker(other, 'ps', {}, { user: 'bob' })).data).toEqual({ containers: [] });
    for (const container of [sandbox!.Id, theirs.id, 'theirs']) {
      for (const action of ['logs', 'inspect', 'rm'])
        expect((await broker(admin, action, { container })).error.code).toBe('not_found');
    }
    expect((await broker(other, 'ps')).data.containers).toMatchObject([{ name: 'theirs', state: 'running' }]);
  });

  test('it sees a container that the operator labelled for the tenant', async () => {
    const admin = await tenant();
    const name = uniqueName('labelled');
    const container = await (
      await dockerClient()
    ).createContainer({ name, Image: image, Labels: { 'skillyard.broker': admin.tenantId } });
    try {
      expect((await broker(admin, 'ps')).data.containers).toMatchObject([{ name, state: 'created' }]);
    } finally {
      await container.remove();
    }
  });

  test('only listed images run, up to the cap, with no say over their confinement', async () => {
    const admin = await tenant();
    expect((await broker(admin, 'run', { image: 'debian' })).error.message).toContain(
      'SKILLYARD_BROKER_IMAGES',
    );
    const privileged = await admin.send('POST', '/v1/calls', {
      tool: 'broker',
      args: { action: 'run', image, privileged: true },
    });
    expect(privileged.status).toBe(422);

    const racing = await Promise.all(
      [1, 2, 3, 4].map(() => broker(admin, 'run', { image, command: ['true'] })),
    );

    expect(racing.map(({ status }) => status).sort()).toEqual(['failed', 'failed', 'succeeded', 'succeeded']);
  });

  test('waiting gives the output, and leaves nothing even after a timeout', async () => {
    const admin = await tenant();
    expect(await broker(admin, 'run', { image, command: 'echo done; exit 2', wait: true })).toMatchObject({
      status: 'failed',
      output: '[exit 2]\ndone\n',
      truncated: false,
    });
    const colons = `${':'.repeat(500_000)}/`;
    expect((await broker(admin, 'run', { image: colons })).error.code).toBe('forbidden');
    for (const [script, note] of [
      ["head -c 2300000 /dev/zero | tr '\\0' x", 'start may be missing'],
      ['seq 101', 'Earlier lines are left out'],
      ["printf '\\351\\n'", 'not UTF-8'],
    ] as const)
      expect(await broker(admin, 'run', { image, command: script, wait: true })).toMatchObject({
        output: expect.stringContaining(note),
        truncated: true,
        data: { exitCode: 0, truncatedFields: ['output'] },
      });
    expect(await broker(admin, 'run', { image, command, wait: true }, { timeoutMs: 1000 })).toMatchObject({
      status: 'timed_out',
    });
    await until(async () => (await containersLabelled(`skillyard.broker=${admin.tenantId}`)).length === 0);
  });

  test('an erasure that cannot reach the containers fails, and removes them when it is repeated', async () => {
    const admin = await tenant();
    await broker(admin, 'run', { image, command }, { user: 'ann' });

    await stack.workers[0]!.stop();
    expect((await admin.send('DELETE', '/v1/users/ann')).status).toBe(503);
    const cutOff = await stack.addWorker({
      SKILLYARD_SANDBOX: 'bubblewrap',
      DOCKER_HOST: `unix://${stack.env.SKILLYARD_HOME}/none.sock`,
    });
    const tenantPath = `/v1/tenants/${admin.tenantId}`;
    expect(
      await until(async () => {
        const reply = await stack.operator.send('DELETE', tenantPath);
        return !reply.body?.error?.includes('No worker serves') && reply;
      }),
    ).toMatchObject({ status: 503, body: { error: expect.stringContaining('No Docker engine answers') } });

    await cutOff.stop();
    await stack.addWorker();
    await until(() => stack.operator.ok('DELETE', tenantPath).then(() => true));
    expect(await containersLabelled(`skillyard.broker=${admin.tenantId}`)).toEqual([]);
  });
});
