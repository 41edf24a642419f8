import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Home, startPostgres } from '../../apps/cli/src/local/index.js';
import { CLI, runCli } from '../support/cli.js';
import { query, Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const folder = mkdtempSync(join(tmpdir(), 'skillyard-serve-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const homeEnv = (home: string) => ({
  SKILLYARD_HOME: join(folder, home),
  SKILLYARD_PORT: '0',
  SKILLYARD_SANDBOX: 'bubblewrap',
  HOME: folder,
});

async function serve(home: string) {
  const child = spawn(process.execPath, [CLI, 'serve'], {
    env: { ...process.env, ...homeEnv(home) },
    cwd: folder,
  });
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text));
  await until(() => /is running at|Error/.test(printed));
  expect(printed).toContain('is running at');
  return { child, cli: (...args: string[]) => runCli(args, homeEnv(home)) };
}

test('serve keeps its stores private and running, stops cleanly, and a copy of its home is a whole backup', async () => {
  const first = await serve('home');
  expect(await first.cli('call', 'write_file', 'path=a.txt', 'content=kept')).toMatchObject({ code: 0 });
  expect(await first.cli('call', 'calculate', 'expression=1/0')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('division by zero'),
  });
  expect(await first.cli('serve')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already runs'),
  });
  const [, , , , sockets, tcpAddress] = readFileSync(
    join(folder, 'home/postgres/postmaster.pid'),
    'utf8',
  ).split('\n');
  expect([
    statSync(sockets!).mode & 0o777,
    statSync(join(folder, 'home/keys')).mode & 0o777,
    tcpAddress,
  ]).toEqual([0o700, 0o700, '']);

  const stores = execFileSync('pgrep', ['-P', String(first.child.pid), 'postgres|redis'], {
    encoding: 'utf8',
  });
  expect(
    stores
      .trim()
      .split('\n')
      .map((pid) => process.kill(Number(pid), 'SIGKILL')),
  ).toHaveLength(2);
  await until(async () => (await first.cli('call', 'datetime')).code === 0);
  first.child.kill('SIGTERM');
  expect(await once(first.child, 'exit')).toEqual([0, null]);
  expect(existsSync(sockets!)).toBe(false);

  cpSync(join(folder, 'home'), join(folder, 'copy'), { recursive: true });
  execFileSync('chmod', ['700', join(folder, 'copy/postgres')]);
  const second = await serve('copy');
  expect((await second.cli('file', 'get', 'a.txt')).stdout).toBe('kept');
  // Even a kill leaves nothing running.
  second.child.kill('SIGKILL');
  await until(() => !existsSync(join(folder, 'copy/postgres/postmaster.pid')));
  const pids = new Set(readFileSync(join(folder, 'copy/skillyard.log'), 'utf8').match(/(?<="pid":)\d+/g));
  const isRunning = (pid: string) =>
    /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout.trim());
  expect(pids.size).toBe(4);
  await until(() => ![...pids].some(isRunning));
}, 120_000);

test('a dump restored into a new server keeps its calls, events, secrets and audit chain', async () => {
  const settings = { SKILLYARD_WORKER_LANES: 'in-process' };
  const isCounted = async (stack: Stack, tool: string) =>
    (await stack.sql('SELECT FROM call_counts WHERE tool = $1', [tool])).length > 0;
  const before = await Stack.start(settings);
  const admin = await before.tenant();
  // Puts this server's transaction numbers well ahead of a new one's.
  await before.sql(
    'DO $$ BEGIN FOR i IN 1..5000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$',
  );
  const upstream = await startUpstream();
  const endpoints = [{ id: 'get', method: 'GET', url: upstream.url, description: 'Reads' }];
  await admin.install({
    'manifest.json': { skill_id: 'api', description: 'An API', auth: { type: 'bearer' }, endpoints },
  });
  await admin.ok('PUT', '/v1/secrets/api', { value: 'a-kept-token' });
  const call = await admin.call('datetime');
  const checkpoint = await admin.get('/v1/audit/checkpoint');
  await until(() => isCounted(before, 'datetime'));
  await before.stop();
  const dump = execFileSync('pg_dump', ['--no-owner', before.env.SKILLYARD_DATABASE_URL!], {
    maxBuffer: 1 << 28,
  });

  mkdirSync(join(folder, 'sockets'));
  const postgres = await startPostgres(join(folder, 'restored'), join(folder, 'sockets'), ['fsync=off']);
  await query(postgres.url, 'CREATE ROLE skillyard_tenant; CREATE ROLE skillyard_system');
  execFileSync('psql', ['--quiet', '--set', 'ON_ERROR_STOP=1', postgres.url], { input: dump });
  const restored = { ...settings, SKILLYARD_DATABASE_URL: postgres.url };
  await expect(Stack.start(restored, { workers: 0 })).rejects.toThrow('another master key');
  const after = await Stack.start({ ...restored, SKILLYARD_MASTER_KEY: before.env.SKILLYARD_MASTER_KEY! });
  try {
    expect(await admin.at(after).get(`/v1/calls/${call.id}`)).toEqual(call);
    expect((await admin.at(after).get('/v1/events')).items[0].data.callId).toBe(call.id);
    expect(await admin.at(after).get('/v1/audit/verify')).toMatchObject({ intact: true, checkpoint });
    await admin.at(after).call('api__get');
    expect(upstream.requests[0]!.headers.authorization).toBe('Bearer a-kept-token');
    await until(() => isCounted(after, 'api__get'));
  } finally {
    await after.stop();
    await postgres.stop();
  }
}, 120_000);

test("the CLI sends a home's keys only to that home's address", async () => {
  new Home(join(folder, 'keyed')).generateKeys();
  const server = await startUpstream(() => ({ items: [], nextCursor: null }));
  const env = { ...homeEnv('keyed'), SKILLYARD_URL: server.url };
  for (const noun of ['key', 'tenant'])
    expect((await runCli([noun, 'list'], env)).stderr).toContain(`No key was found for ${server.url}`);
  expect(server.requests).toEqual([]);
  await runCli(['key', 'list'], { ...env, SKILLYARD_PORT: new URL(server.url).port });
  expect(server.requests[0]!.headers.authorization).toMatch(/^Bearer sky_/);
});

test('doctor names each fault and its fix, and prints no setting', async () => {
  const doctor = (env: Record<string, string>) =>
    runCli(['doctor'], { ...homeEnv('unused'), SKILLYARD_URL: Stack.shared().url, ...env });
  const short = await doctor({ SKILLYARD_MASTER_KEY: 'too-short' });
  expect(short).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('SKILLYARD_MASTER_KEY: must be 32'),
  });
  expect(short.stdout).not.toContain('too-short');
  const { stdout } = await doctor({
    SKILLYARD_PROT: '1',
    SKILLYARD_REDIS_URL: join(folder, 'none.sock'),
    SKILLYARD_KEY: 'wrong',
  });
  expect(stdout).toMatch(
    /"SKILLYARD_PROT" matches no setting.*SKILLYARD_PORT[^]*redis +FAULT.*SKILLYARD_REDIS_URL[^]*gateway +ok[^]*key +FAULT/,
  );
});

test('a setting that the sandbox driver ignores is named by doctor and in the log', async () => {
  const settings = {
    SKILLYARD_SANDBOX: 'bubblewrap',
    SKILLYARD_BUILD_NETWORK: 'host',
    SKILLYARD_SANDBOX_RUNTIME: 'runsc',
    SKILLYARD_KUBERNETES_NAMESPACE: 'mine',
  };
  const ignored = (text: string) => text.match(/\w+(?= has no effect on sandboxes)/g);
  const stack = await Stack.start(settings);
  try {
    await stack.waitForSandboxStatus();
    const { stdout } = await runCli(['doctor'], {
      ...homeEnv('unused'),
      SKILLYARD_URL: stack.url,
      ...settings,
    });
    for (const text of [stdout, stack.logs()]) expect(ignored(text)).toEqual(Object.keys(settings).slice(1));
    expect(stdout).toMatch(/settings +ok .*\nsettings +warning /);
  } finally {
    await stack.stop();
  }
});

test('a gateway that needs a worker, as under serve, is ready only once a call can run', async () => {
  const stack = await Stack.start(
    { SKILLYARD_READY_NEEDS_WORKER: 'true', SKILLYARD_SANDBOX: 'bubblewrap' },
    { workers: 0 },
  );
  try {
    const admin = await stack.tenant();
    expect(await admin.send('GET', '/readyz')).toMatchObject({ status: 503, body: { code: 'unavailable' } });
    const starting = stack.addWorker();
    await until(async () => (await admin.send('GET', '/readyz')).status === 200);
    expect(await admin.call('calculate', { expression: '1 + 1' })).toMatchObject({ status: 'succeeded' });
    await starting;
  } finally {
    await stack.stop();
  }
});
