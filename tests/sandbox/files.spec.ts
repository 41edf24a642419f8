import { hash } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

test("the file routes take the file tools' rights, and are audited", async () => {
  const admin = await Stack.shared().tenant();
  const usual = await admin.withKey({});
  const reader = await admin.withKey({ maxTier: 'RESTRICTED', tools: ['read_file'] });
  await admin.ok('PUT', '/v1/files/a.txt', 'text');

  expect((await usual.send('GET', '/v1/files/a.txt')).body.code).toBe('tier_not_allowed');
  expect((await reader.send('PUT', '/v1/files/a.txt', 'other')).body.code).toBe('tool_not_allowed');
  expect((await reader.send('DELETE', '/v1/files/a.txt')).body.code).toBe('tool_not_allowed');
  expect(await reader.get('/v1/files/a.txt')).toBe('text');

  const entries = await until(async () => {
    const found = (await admin.get('/v1/audit')).items.filter(({ action }: any) =>
      action.startsWith('file.'),
    );
    return found.length === 5 && found.sort((a: any, b: any) => a.seq - b.seq);
  });
  expect(entries.map(({ action }: any) => action.slice(5))).toEqual([
    'written',
    'refused',
    'refused',
    'refused',
    'read',
  ]);
  expect(entries[0].details).toEqual({
    path: '/data/a.txt',
    user: null,
    size: 4,
    sha256: hash('sha256', 'text'),
  });
});

test('a rule on `path` covers every spelling, in calls and in the file routes', async () => {
  const admin = await Stack.shared().tenant();
  const agent = await admin.withKey({ maxTier: 'RESTRICTED' });
  await admin.ok('PUT', '/v1/policy', {
    rules: [
      { tool: '*_file', when: "path.startsWith('/data/secrets/')", effect: 'deny' },
      { tool: 'read_file', when: "args.path == 'as-sent'", effect: 'deny' },
    ],
  });
  const ruleFor = async (path: string) =>
    (await agent.send('POST', '/v1/calls', { tool: 'read_file', args: { path } })).body.rule;
  for (const path of ['secrets/x', './a/../secrets/x', '/data//secrets/x'])
    expect(await ruleFor(path)).toBe(0);
  expect((await agent.send('PUT', '/v1/files/secrets/x', 'text')).body.rule).toBe(0);
  expect(await ruleFor('as-sent')).toBe(1);
});

test('bad paths and oversized files are refused, with nothing stored', async () => {
  const stack = Stack.shared();
  const admin = await stack.tenant();
  for (const path of ['', 'folder/', '..%2Fetc%2Fpasswd', 'a%00b', 'x'.repeat(300)]) {
    expect([path, (await admin.send('PUT', `/v1/files/${path}`, 'x')).status]).toEqual([path, 422]);
  }
  expect((await admin.send('PUT', '/v1/files/big', Buffer.alloc((50 << 20) + 1))).status).toBe(413);

  expect((await admin.call('shell', { command: 'ls -A' })).data.stdout).toBe('out\n');
  expect(await stack.sql('SELECT FROM blobs WHERE tenant_id = $1', [admin.tenantId])).toEqual([]);
});

test('the part that a killed upload left is deleted, and one under way is not', async () => {
  const admin = await Stack.shared().tenant();
  const [killed, running] = ['a', 'b'].map((digit) => `.upload-${digit.repeat(16)}`);
  await admin.call('shell', { command: `touch ${running}; touch -d '1 hour ago' ${killed} .upload-notes` });
  expect((await admin.call('shell', { command: 'ls -A' })).data.stdout).toBe(
    `${running}\n.upload-notes\nout\n`,
  );
});

test('P5: a rehearsal lists 256 KiB of each kind of change, and counts the rest', async () => {
  const admin = await Stack.shared().tenant();
  await admin.ok('PUT', '/v1/files/old.txt', 'text');
  const folder = `${'a'.repeat(250)}/`.repeat(4);
  const command = `rm old.txt; mkdir -p ${folder}; cd ${folder}; touch $(seq 1000 1499)`;
  const { risk } = await admin.ok('POST', '/v1/calls', { tool: 'shell', args: { command }, dryRun: true });
  const { created, deleted, incomplete } = risk.rehearsal;
  expect([created.length, deleted, incomplete]).toEqual([
    255,
    [{ path: '/data/old.txt' }],
    '245 more changes are not listed.',
  ]);
});

test('P8: a rehearsal lists a file that a folder replaced, and a folder whose mode changed', async () => {
  const admin = await Stack.shared().tenant();
  for (const path of ['notes', 'open/a']) await admin.ok('PUT', `/v1/files/${path}`, 'text');
  const command = 'rm notes; mkdir notes; touch notes/new; chmod 500 open';
  const { risk } = await admin.call('shell', { command }, { dryRun: true });
  expect(risk.rehearsal.modified).toEqual([{ path: '/data/notes' }, { path: '/data/open' }]);
});

test("the CLI shows a held call's rehearsal, and saves artifacts of one name apart", async () => {
  const admin = await Stack.shared().tenant();
  await admin.ok('PUT', '/v1/files/old/a.txt', 'text');
  const folder = mkdtempSync(join(tmpdir(), 'skillyard-artifacts-'));
  const command = 'rm -rf old; mkdir -p out/a out/b; echo 1 > out/a/x.txt; echo 2 > out/b/x.txt';
  const ended = runCli(['call', 'shell', `command=${command}`, '--save', folder], {
    SKILLYARD_URL: admin.url,
    SKILLYARD_KEY: admin.key,
  });
  const held = await until(async () =>
    (await admin.get('/v1/calls')).items.find(({ risk }: any) => risk.rehearsal),
  );
  await admin.ok('POST', `/v1/calls/${held.id}/approve`);
  expect(await ended).toMatchObject({ code: 0, stderr: expect.stringContaining('deleted /data/old/a.txt') });
  expect(readdirSync(folder).sort()).toEqual(['x-2.txt', 'x.txt']);
  rmSync(folder, { recursive: true });
});
