import { beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = Stack.shared();
let admin: Api;
let lines: string[];

beforeAll(async () => {
  admin = await stack.tenant();
  await installEffects(admin);
  await admin.call('echo', { message: 'SAFE is not audited' });
  for (const tag of ['payload-a', 'payload-b']) await admin.call('effects__now', { tag });
  lines = (await admin.get('/v1/audit/export')).trim().split('\n');
});

const verify = (text: string, ...flags: string[]) => runCli(['audit', 'verify', '-', ...flags], {}, text);

test('the chain holds digests, not payloads, and its checkpoints are also logged', async () => {
  const records = lines.map((line) => JSON.parse(line));
  const actions = [
    'tenant.created',
    'key.created',
    'skill.installed',
    'call.accepted',
    'call.succeeded',
    'call.accepted',
    'call.succeeded',
  ];
  expect(records.map(({ action, type }) => action ?? type)).toEqual([...actions, 'checkpoint']);
  expect(lines.join()).not.toContain('payload');
  await until(() => stack.logs().includes(records[7].signature));
});

test('verify names the tenant, and list says when it stops at its limit', async () => {
  expect((await verify(lines.join('\n'))).stdout).toContain(`for the tenant ${admin.tenantId}.`);
  const env = { SKILLYARD_URL: stack.url, SKILLYARD_KEY: admin.key };
  const list = async (limit: string) => (await runCli(['audit', 'list', '--limit', limit], env)).stderr;
  expect(await list('2')).toContain('There are older ones');
  expect(await list('50')).toBe('');
});

test('a filter that can never match is warned of', async () => {
  const warning = expect.stringMatching(/"key.craeted" matches no audit action.* nearest are: key.created,/);
  const list = (query: string) => admin.get(`/v1/audit?${query}`);
  expect(await list('action=key.craeted')).toEqual({ items: [], nextCursor: null, warnings: [warning] });
  expect((await list('actor=key:admin')).warnings).toEqual([expect.stringContaining("a key's id")]);
  for (const actor of ['sweeper', 'scheduler', `key:${admin.tenantId}`])
    expect(await list(`action=call.timed_out&actor=${actor}`)).toEqual({ items: [], nextCursor: null });
  const env = { SKILLYARD_URL: stack.url, SKILLYARD_KEY: admin.key };
  for (const command of ['list', 'csv'])
    expect(await runCli(['audit', command, '--action', 'key.craeted'], env)).toMatchObject({
      code: 0,
      stderr: warning,
    });
  const noPerson = expect.stringContaining('"ada@exmaple.com" matches no person');
  expect((await list('person=ada@exmaple.com')).warnings).toEqual([noPerson]);
  expect((await runCli(['audit', 'list', '--person', 'ada@exmaple.com'], env)).stderr).toEqual(noPerson);
});

test('an export verifies offline, also with a byte-order mark, CRLF and blank lines', async () => {
  const saved = `\ufeff${lines.join('\r\n\r\n')}\r\n`;
  expect(await verify(saved, '--checkpoint', lines[7]!)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`Intact: 7 entries, exported at ${JSON.parse(lines[7]!).exportedAt}`),
  });
  expect(await verify(saved, '--public-key', 'ab'.repeat(32))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('not signed'),
  });
});

test.each<[string, (lines: string[]) => string[], string]>([
  ['an edit', (all) => all.with(3, all[3]!.replace('effects__now', 'echo')), 'Entry 4 was changed'],
  ['a deletion', (all) => all.toSpliced(2, 1), 'Entry 3 is missing'],
  ['a reorder', (all) => all.with(4, all[5]!).with(5, all[4]!), 'Entry 5 is missing or out of order'],
  ['a cut tail', (all) => all.slice(0, 5), 'cut at entry 6'],
])('P4: verify names the first bad entry after %s', async (_, tamper, verdict) => {
  expect(await verify(tamper(lines).join('\n'))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(verdict),
  });
});

test('entries are sealed without being asked for, and an edit in the database shows', async () => {
  await admin.withKey({});
  await until(
    async () =>
      (await stack.sql('SELECT FROM audit_entries WHERE tenant_id = $1 AND seq = 8', [admin.tenantId]))
        .length,
  );
  await stack.sql(`UPDATE audit_entries SET actor = 'nobody' WHERE tenant_id = $1 AND seq = 5`, [
    admin.tenantId,
  ]);
  expect(await admin.get('/v1/audit/verify')).toMatchObject({ intact: false, firstBadSeq: 5 });
});
