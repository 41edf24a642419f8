import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from '@jest/globals';
import { CLI, runCli } from '../support/cli.js';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = Stack.shared();

async function heldCall() {
  const admin = await stack.tenant();
  const effects = await installEffects(admin);
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'effects__*', effect: 'ask' }] });
  const [agent, reviewer] = [await admin.withKey({}), await admin.withKey({ role: 'reviewer' })];
  const call = await agent.call('effects__now', { tag: 'held' });
  const decide = (verb: string, body = {}, api = reviewer) =>
    api.send('POST', `/v1/calls/${call.id}/${verb}`, body);
  return { admin, agent, reviewer, effects, call, decide };
}

test('a held call links to its page, and runs on the skill version it was held under', async () => {
  const { admin, agent, reviewer, effects, call, decide } = await heldCall();
  expect(call).toMatchObject({
    status: 'awaiting_approval',
    approval: { url: `${stack.url}/console/approvals/${call.id}` },
  });
  expect(Date.parse(call.approval.expiresAt) - Date.parse(call.createdAt)).toBeCloseTo(86_400_000, -5);
  const newer = await installEffects(admin);
  expect((await decide('approve', {}, agent)).status).toBe(403);

  const waiting = agent.ended(call);
  await decide('approve', { reason: 'Go ahead.' });
  expect(await waiting).toMatchObject({
    status: 'succeeded',
    approval: { decidedBy: `key:${reviewer.keyId}`, reason: 'Go ahead.' },
  });
  expect([effects.tags(), newer.tags()]).toEqual([['held'], []]);
});

test('a rejection reaches the agent with its reason, and is final', async () => {
  const { agent, effects, call, decide } = await heldCall();
  await decide('reject', { reason: 'Not on a Friday.' });
  expect(await agent.ended(call)).toMatchObject({
    status: 'rejected',
    output: expect.stringContaining('Not on a Friday.'),
  });
  expect((await decide('approve')).status).toBe(409);
  expect(effects.tags()).toEqual([]);
});

test('approval checks the policy again', async () => {
  const { admin, call } = await heldCall();
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: '*', effect: 'deny' }] });
  const env = { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key };
  const { code, stdout } = await runCli(['approvals', 'approve', call.id, '--json'], env);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { status: 'rejected', error: { code: 'policy_denied' } },
  ]);
  const { items } = await admin.get(`/v1/audit?callId=${call.id}&action=call.rejected`);
  expect(items).toMatchObject([
    {
      actor: 'gateway',
      details: {
        approvedBy: `key:${(await admin.get('/v1/me')).keyId}`,
        error: 'policy_denied',
        cause: expect.stringContaining('rule 1 denies'),
      },
    },
  ]);
});

test('the CLI makes one held call when its idempotency key is empty', async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'ask' }] });
  const env = { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key };
  const args = [CLI, 'call', 'echo', 'message=a', '--idempotency-key', ''];
  const cli = spawn(process.execPath, args, { env: { ...process.env, ...env } });
  await once(cli.stderr, 'data');
  cli.kill();
  expect((await admin.get('/v1/calls')).items).toMatchObject([{ status: 'awaiting_approval' }]);
});

test('a reviewer pages through held calls from the oldest, and reads the names of their keys', async () => {
  const { admin, reviewer, call, decide } = await heldCall();
  const later = await (await admin.withKey({ name: 'billing bot' })).call('effects__now', { tag: 'later' });
  const list = '/v1/calls?status=awaiting_approval&order=oldest&limit=1';
  const first = await reviewer.get(list);
  expect(first.items).toMatchObject([{ id: call.id }]);
  expect(await reviewer.get(`${list}&cursor=${first.nextCursor}`)).toMatchObject({
    items: [{ id: later.id, keyName: 'billing bot' }],
    nextCursor: null,
  });
  await decide('reject', {}, admin);
  expect((await reviewer.get(`/v1/calls/${call.id}`)).approval.decidedByName).toBe('admin');
});

test('a held call says that it is being rehearsed, and its risk spells out hidden characters', async () => {
  const admin = await stack.tenant();
  const call = await admin.call('shell', { command: 'rm -rf /data/\u202epeek\u202c' }, { waitMs: 0 });
  expect(call.approval.rehearsing).toBe(true);
  expect(call.risk.reasons.join()).toContain('/data/⟨U+202E⟩peek⟨U+202C⟩');
  await until(async () => !(await admin.get(`/v1/calls/${call.id}`)).approval.rehearsing);
  expect((await admin.get(`/v1/calls/${call.id}`)).risk.rehearsal).toBeDefined();
});

test('approval gives a call no host that it was not shown with', async () => {
  const admin = await stack.tenant();
  const allow = (hosts: string[]) =>
    admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'echo', effect: 'ask', hosts }] });
  await allow(['a.example', 'b.example']);
  const call = await admin.call('echo', { message: 'hi' });
  await allow(['b.example', 'c.example']);
  expect((await admin.ok('POST', `/v1/calls/${call.id}/approve`)).decision.hosts).toEqual(['b.example']);
});

test('a held call does not outlive its key or its day', async () => {
  const [revoked, expired] = [await heldCall(), await heldCall()];
  await revoked.admin.ok('DELETE', `/v1/keys/${revoked.agent.keyId}`);
  await stack.sql('UPDATE calls SET held_until = now() WHERE id = $1', [expired.call.id]);
  await revoked.decide('approve');
  expect((await expired.decide('approve')).status).toBe(409);
  expect(await revoked.admin.ended(revoked.call)).toMatchObject({
    status: 'rejected',
    error: { code: 'key_revoked' },
  });
  expect(await expired.admin.ended(expired.call)).toMatchObject({
    status: 'timed_out',
    error: { code: 'approval_expired' },
  });
  expect([...revoked.effects.tags(), ...expired.effects.tags()]).toEqual([]);
});
