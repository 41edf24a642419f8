import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { migrate } from '../../libs/platform/database/src/migrate.js';
import { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { hasBubblewrap, hasDocker } from '../support/sandbox-drivers.js';
import { describeIf } from '../support/needs.js';
import { newDatabase, query, Stack } from '../support/stack.js';
import { readSurface } from './surface.js';

const VERSIONS = readdirSync('tests/upgrade').filter((name) => name.startsWith('version-'));

describe.each(VERSIONS)('format %s', (version) => {
  const read = (name: string) => readFileSync(join('tests/upgrade', version, name), 'utf8');
  const surface = read('surface.txt').trim().split('\n');
  const recording = JSON.parse(read('recording.json'));
  let stack: Stack;
  let admin: Api;
  let ada: Api;

  /** The database as that release left it. */
  async function restoreDatabase() {
    const [url, released] = [await newDatabase(), mkdtempSync(join(tmpdir(), 'skillyard-released-'))];
    for (const [, name] of surface
      .filter((line) => line.startsWith('migration '))
      .map((line) => line.split(' ')))
      cpSync(`prisma/migrations/${name}`, join(released, name!), { recursive: true });
    await migrate(url, released);
    rmSync(released, { recursive: true });
    // The held call must not have run out of time since the recording.
    await query(
      url,
      `SET session_replication_role = replica; DELETE FROM tenants; DELETE FROM installation; ${read('data.sql')}
       UPDATE calls SET held_until = '2999-01-01' WHERE status = 'awaiting_approval'`,
    );
    return url;
  }

  async function useDriver(driver: string) {
    await stack.workers.pop()!.stop();
    await stack.addWorker({ SKILLYARD_SANDBOX: driver });
  }

  async function expectWorkspaceWhole() {
    expect(await ada.get(recording.note.path)).toBe(recording.note.text);
    const { output } = await ada.call('shell', {
      command: 'echo " Really." >> notes/plan.txt; cat notes/plan.txt',
    });
    expect(output).toContain(`${recording.note.text} Really.`);
  }

  beforeAll(async () => {
    stack = await Stack.start({
      ...recording.keys,
      SKILLYARD_DATABASE_URL: await restoreDatabase(),
      SKILLYARD_PUBLIC_URL: 'http://gateway.test',
      SKILLYARD_RETENTION_DAYS: '36500',
    });
    [admin, ada] = [new Api(stack.url, recording.admin), new Api(stack.url, recording.ada)];
    await stack.waitForSandboxStatus();
  });
  afterAll(() => stack.stop());

  test('no released route, field, command, flag, setting, tool or export is gone, and no migration is edited', async () => {
    const current = new Set(await readSurface(await stack.tenant()));
    expect(surface.filter((line) => !current.has(line))).toEqual([]);
  }, 180_000);

  test('everything that was stored reads as it did', async () => {
    for (const [path, reply] of Object.entries<any>(recording.replies)) {
      const current = await admin.get(path);
      if (path === '/v1/events')
        expect(current.items.slice(0, reply.items.length).map(({ data }: any) => data)).toEqual(
          reply.items.map(({ data }: any) => data),
        );
      else {
        const expected = structuredClone(reply);
        delete expected.items?.find(({ id }: any) => id === recording.held)?.approval.expiresAt;
        expect({ [path]: current }).toMatchObject({ [path]: expected });
      }
    }
  });

  test('keys, secrets, memory, idempotency keys, held calls and rollbacks go on working', async () => {
    expect((await new Api(stack.url, recording.revoked).send('GET', '/v1/me')).status).toBe(401);
    expect((await admin.call('reveal')).data).toEqual({ backwards: 'terces-dedrocer-eht' });
    expect((await ada.call('memory', { action: 'search', query: 'heron' })).output).toContain('spare key');
    const again = { tool: 'echo', args: { message: 'é'.repeat(8100) } };
    expect((await ada.ok('POST', '/v1/calls', again, { 'idempotency-key': 'once' })).id).toBe(recording.long);
    await admin.ok('POST', `/v1/calls/${recording.held}/approve`, {});
    expect((await ada.ended({ id: recording.held })).data).toEqual({ value: 42 });
    await admin.ok('POST', '/v1/skills/notes/rollback', {});
    expect((await admin.call('notes__read')).output).toContain('First.');
  });

  test('its audit export verifies, and the chain goes on from it', async () => {
    expect((await runCli(['audit', 'verify', '-'], {}, read('audit.jsonl'))).code).toBe(0);
    expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: true });
    const entries = (text: string) => text.split('\n').filter((line) => line.includes('"type":"entry"'));
    const [before, after] = [
      entries(read('audit.jsonl')),
      entries((await admin.send('GET', '/v1/audit/export')).bytes.toString()),
    ];
    expect(after.slice(0, before.length)).toEqual(before);
    expect(after.length).toBeGreaterThan(before.length);
  });

  describeIf(hasDocker, 'no Docker engine')('under Docker', () => {
    test('its workspace opens', async () => {
      const docker = (...args: string[]) => expect(spawnSync('docker', args).status).toBe(0);
      const [{ Name, Labels }] = recording.volumes;
      docker(
        'volume',
        'create',
        ...Object.entries(Labels).map((label) => `--label=${label.join('=')}`),
        Name,
      );
      const write = 'mkdir /data/notes && printf %s "$0" > /data/notes/plan.txt && chown -R 1000:1000 /data';
      docker(
        'run',
        '--rm',
        '--network=none',
        `--volume=${Name}:/data`,
        'node:24-trixie-slim',
        'sh',
        '-c',
        write,
        recording.note.text,
      );
      await expectWorkspaceWhole();
    });
  });

  describeIf(hasBubblewrap, 'no bubblewrap')('under bubblewrap', () => {
    test('its workspace opens', async () => {
      const home = stack.env.SKILLYARD_HOME!;
      for (const [path, text] of recording.homeFiles) {
        mkdirSync(dirname(join(home, path)), { recursive: true });
        writeFileSync(join(home, path), text);
        if (process.getuid?.() === 0) spawnSync('chown', ['-R', '65534:65534', dirname(join(home, path))]);
      }
      await useDriver('bubblewrap');
      await expectWorkspaceWhole();
    });
  });
});
