import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { hasBubblewrap, hasDocker } from '../support/sandbox-drivers.js';
import { describeIf } from '../support/needs.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { python, shell, trustingTenant, underEachDriver } from './drivers.js';

const cell = (api: Api, kernel: string, code: string, options?: object) =>
  api.call('python_exec', { code, kernel }, options);
const instances = async (api: Api) => (await api.get('/v1/instances')).items;
const names = async (api: Api) => (await instances(api)).map(({ name }: any) => name).sort();

describeIf(hasDocker || hasBubblewrap, 'there is no sandbox')('instances on two workers', () => {
  let stack: Stack;
  const workers = new Map<string, Stack['workers'][number]>();
  const addWorker = async () => {
    const worker = await stack.addWorker();
    for (const { id } of await stack.sql('SELECT id FROM workers'))
      if (!workers.has(id)) workers.set(id, worker);
  };
  const holder = async (api: Api) => workers.get((await instances(api))[0].workerId)!;

  beforeAll(async () => {
    const settings = {
      SKILLYARD_LEASE_MS: '4000',
      SKILLYARD_SANDBOX_SLOTS: '2',
      SKILLYARD_TENANT_SHARE_PERCENT: '100',
    };
    stack = await Stack.start(settings, { workers: 0 });
    await addWorker();
    await addWorker();
  });
  afterAll(() => stack.stop());

  test('50 calls at once make one kernel and run in order of arrival; waiting and idle ones hold no slot', async () => {
    const admin = await trustingTenant(stack);
    const count = 'n = globals().get("n", 0) + 1\nn';
    const calls = await Promise.all(Array.from({ length: 50 }, () => cell(admin, 'k', count)));
    expect(calls.map(({ output }) => Number(output)).sort((a, b) => a - b)).toEqual(
      calls.map((_, n) => n + 1),
    );
    expect(calls.filter(({ restarted }) => restarted)).toEqual([]);
    expect(await names(admin)).toEqual(['k']);

    const blocking = 'import os, time\norder = []\nwhile not os.path.exists("go"): time.sleep(0.02)';
    await cell(admin, 'k', blocking, { waitMs: 0 });
    for (let n = 0; n < 8; n++) await cell(admin, 'k', `order.append(${n})`, { waitMs: 0 });
    await shell(admin, 'touch go');
    expect((await cell(admin, 'k', 'order')).output).toBe('[0, 1, 2, 3, 4, 5, 6, 7]\n');
  });

  test('the cap ends the least recently used idle instance and never a busy one', async () => {
    const admin = await trustingTenant(stack, { instances: 2 });
    const wait = (name: string) =>
      cell(admin, name, 'import os, time\nwhile not os.path.exists("go"): time.sleep(0.02)', { waitMs: 0 });
    const busy = [await wait('oldest')];
    await until(async () => (await names(admin)).length === 1);
    await cell(admin, 'idle', 'x = 1');
    busy.push(await wait('new'));
    await until(async () => String(await names(admin)) === 'new,oldest');

    expect((await cell(admin, 'idle', 'x')).error.code).toBe('too_many_instances');
    await shell(admin, 'touch go');
    for (const call of busy) expect((await admin.ended(call)).status).toBe('succeeded');
    expect(await cell(admin, 'idle', '1')).toMatchObject({ status: 'succeeded', restarted: true });
    expect(await names(admin)).toEqual(['idle', 'new']);
  });

  test("each user has their own, an agent sees only what it used, and erasing ends the owner's", async () => {
    const admin = await trustingTenant(stack);
    const ada = await admin.withKey({ user: 'ada', maxTier: 'RESTRICTED' });
    await cell(ada, 'k', 'secret = 1');
    expect((await cell(admin, 'k', 'secret', { user: 'bob' })).error.message).toContain('NameError');
    expect(await instances(ada)).toMatchObject([{ user: 'ada' }]);
    const [bobs] = (await admin.get('/v1/instances?user=bob')).items;
    expect((await ada.send('DELETE', `/v1/instances/${bobs.id}`)).status).toBe(404);

    await admin.ok('DELETE', '/v1/users/ada');
    expect(await instances(admin)).toMatchObject([{ user: 'bob' }]);
    const anew = await cell(admin, 'k', '"secret" in dir()', { user: 'ada' });
    expect([anew.output, anew.restarted]).toEqual(['False\n', undefined]);
    await stack.operator.ok('DELETE', `/v1/tenants/${admin.tenantId}`);
    expect(await stack.sql('SELECT FROM instances WHERE tenant_id = $1', [admin.tenantId])).toEqual([]);
  });

  test('after its worker is frozen or killed, the next call is told, and the old copy is never used again', async () => {
    const admin = await trustingTenant(stack);
    await cell(admin, 'k', 'copy = "first"');
    const frozen = await holder(admin);
    frozen.child.kill('SIGSTOP');
    try {
      expect(await cell(admin, 'k', 'copy = "second"')).toMatchObject({
        status: 'succeeded',
        restarted: true,
      });
    } finally {
      frozen.child.kill('SIGCONT');
    }
    await until(async () => (await stack.operator.get('/v1/workers')).items.length === 2);
    const reads = await Promise.all(Array.from({ length: 10 }, () => cell(admin, 'k', 'copy')));
    expect(new Set(reads.map(({ output }) => output))).toEqual(new Set(["'second'\n"]));

    await (await holder(admin)).stop('SIGKILL');
    const after = await cell(admin, 'k', 'copy');
    expect(after).toMatchObject({
      restarted: true,
      error: { message: expect.stringContaining('NameError') },
    });
    expect(await holder(admin)).toBe(frozen);
  });
});

underEachDriver((stack) => {
  describe('real work', () => {
    let admin: Api;
    beforeAll(async () => {
      admin = await trustingTenant(stack());
    });

    test('a 200 MB CSV is loaded once and queried ten times', async () => {
      const loaded = await cell(
        admin,
        'k',
        `import os, pandas
with open("big.csv", "w") as file:
    file.write("group,amount,note\\n")
    block = "".join(f"{n % 10},2,{'x' * 195}\\n" for n in range(1000))
    for _ in range(1000): file.write(block)
frame = pandas.read_csv("big.csv")
size = os.path.getsize("big.csv")
os.remove("big.csv")
size // 10**6`,
      );
      expect(loaded.output).toBe('200\n');
      for (let group = 0; group < 10; group++)
        expect((await cell(admin, 'k', `int(frame.amount[frame.group == ${group}].sum())`)).output).toBe(
          '200000\n',
        );
    });

    test('between calls a kernel does not run', async () => {
      const ticker =
        'import threading, time\ndef tick():\n  while True: print(file=log, flush=True); time.sleep(0.001)';
      await cell(admin, 'k', `${ticker}\nlog = open("ticks", "w")\nthreading.Thread(target=tick).start()`);
      const sizes = await shell(admin, 'wc -c <ticks; sleep 0.3; wc -c <ticks');
      expect(new Set(sizes.data.stdout.trim().split('\n')).size).toBe(1);
    });

    test('code that will not stop costs the kernel, and so may running out of memory', async () => {
      const stubborn =
        'import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: time.sleep(1)';
      expect(await cell(admin, 'k', stubborn, { timeoutMs: 300 })).toMatchObject({
        status: 'timed_out',
        output: expect.stringContaining('its variables are gone'),
      });
      expect(await cell(admin, 'k', 'hoard = b"x" * 2**31')).toMatchObject({
        restarted: true,
        error: { code: 'out_of_memory', message: expect.stringContaining('2048 MiB') },
      });
      expect((await cell(admin, 'k', '1 + 1')).status).toBe('succeeded');
    });

    test("a timeout over the tenant's limit is cut, and said to be", async () => {
      expect((await admin.call('shell', { command: 'true', timeout: 3000 })).output).toBe('[exit 0]\n');
      await stack().operator.ok('PATCH', `/v1/tenants/${admin.tenantId}`, {
        limits: { maxTimeoutMs: 20_000 },
      });
      const cut = await admin.call('python_exec', { code: 'pass', timeout: 300 });
      expect(cut.output).toContain('cut from 300 to 20 seconds');
      await expect(python(admin, 'pass', { timeoutMs: 20_001 })).rejects.toThrow(/422.*at most 20000/);
    });
  });
});
