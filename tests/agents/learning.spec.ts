import { expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { useScriptedModel } from '../support/model.js';
import { holdAtRow } from '../support/revocation.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();
const pending = async (admin: Api) => (await admin.get('/api/skills/pending')).pending;
const decide = (admin: Api, verb: string, body: object) => admin.send('POST', `/api/skills/${verb}`, body);

async function useInSessions(admin: Api, ...expressions: string[]) {
  for (const expression of expressions) {
    const { data } = await admin.call('calculate', { expression }, { session: expression });
    await admin.call('echo', { message: `Total: ${data.value}` }, { session: expression });
  }
}

async function learned() {
  const admin = await stack.tenant();
  await useInSessions(admin, '1 + 1', '2 * 5', '9 - 2');
  return { admin, draft: await until(async () => (await pending(admin))[0]) };
}

test("a sequence used in three sessions becomes a draft, and once approved works on new input with the caller's rights", async () => {
  const { admin, draft } = await learned();
  const { skill_id } = draft;
  expect(draft).toMatchObject({
    origin: 'learned',
    evidence: { sessions: 3 },
    endpoints: [{ params: [{ name: 'expression', required: true }] }],
  });
  expect((await admin.get('/v1/calls')).items).toHaveLength(6);
  const replies = await Promise.all([1, 2].map(() => decide(admin, 'approve', { skill_id })));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect(replies.find(({ status }) => status === 200)!.body).toEqual({
    ok: true,
    skill_id,
    registered: true,
  });

  const call = await admin.call(skill_id, { expression: '6 * 7' });
  expect(call).toMatchObject({ status: 'succeeded', output: 'Total: 42' });
  expect((await admin.get(`/v1/calls?parentId=${call.id}`)).items.map(({ tool }: any) => tool)).toEqual([
    'echo',
    'calculate',
  ]);
  const limited = await admin.withKey({ tools: ['auto_*', 'calculate'] });
  expect((await limited.call(skill_id, { expression: '1' })).error).toMatchObject({
    code: 'step_failed',
    message: expect.stringContaining('may not call echo'),
  });
});

test("a draft shows its steps' tiers, and warns of a step that would fail", async () => {
  const { admin, draft } = await learned();
  const rules = [
    { tool: 'calculate', tier: 'RESTRICTED' },
    { tool: 'echo', effect: 'deny' },
  ];
  await admin.ok('PUT', '/v1/policy', { rules });
  const warnings = ['Step 2 will fail: echo is denied by the policy.'];
  expect(await admin.get(`/v1/drafts/${draft.draft_id}`)).toMatchObject({
    steps: [
      { tool: 'calculate', tier: 'RESTRICTED' },
      { tool: 'echo', tier: 'SAFE' },
    ],
    warnings,
  });
  expect((await decide(admin, 'approve', { skill_id: draft.skill_id })).body).toMatchObject({ warnings });
});

test("the review routes answer as FERAL's do, and a rejected pattern is not proposed again", async () => {
  const { admin, draft } = await learned();
  const { skill_id } = draft;
  expect(await decide(admin, 'approve', {})).toMatchObject({
    status: 400,
    body: { ok: false, error: 'skill_id is required' },
  });

  await admin.install({
    'sequence.json': { name: skill_id, description: 'In the way', steps: [{ tool: 'datetime' }] },
  });
  expect(await decide(admin, 'approve', { skill_id })).toMatchObject({
    status: 500,
    body: { ok: false, code: 'registration_failed' },
  });
  expect(await pending(admin)).toMatchObject([
    { skill_id, lastError: expect.stringContaining('already exists') },
  ]);

  expect((await decide(admin, 'reject', { skill_id })).body).toEqual({ ok: true, skill_id, rejected: true });
  expect(await decide(admin, 'reject', { skill_id })).toMatchObject({
    status: 409,
    body: { ok: false, code: 'not_pending' },
  });
  await useInSessions(admin, '3 + 3');
  for (const session of ['a', 'b', 'c'])
    for (const tool of ['datetime', 'calculate'])
      await admin.call(tool, tool === 'datetime' ? {} : { expression: '1' }, { session });
  await until(async () => (await pending(admin)).length);
  expect(await pending(admin)).toMatchObject([{ evidence: { tools: ['datetime', 'calculate'] } }]);
});

test('an approval that cannot close its draft installs nothing', async () => {
  const { admin, draft } = await learned();
  const { skill_id, draft_id } = draft;
  const approval = await holdAtRow(
    stack,
    { table: 'tenants', id: admin.tenantId, statement: '%skill%' },
    () => decide(admin, 'approve', { skill_id }),
    async () => {
      await stack.sql(`UPDATE drafts SET locked_until = now() - interval '1 hour' WHERE id = $1`, [draft_id]);
      await admin.ok('POST', '/api/skills/reject', { skill_id });
    },
  );
  expect(approval).toMatchObject({ status: 409, body: { code: 'not_pending' } });
  expect((await admin.send('GET', `/v1/skills/${skill_id}`)).status).toBe(404);
  expect(await admin.get(`/v1/drafts/${draft_id}`)).toMatchObject({ status: 'rejected', lastError: null });
});

test('learning stops at its share of the review queue', async () => {
  const admin = await stack.tenant();
  await stack.sql(
    `INSERT INTO drafts (tenant_id, id, name, origin, status, summary, created_by)
     SELECT $1, gen_random_uuid(), 'earlier', 'learned', 'pending', '{}', 'learning' FROM generate_series(1, 49)`,
    [admin.tenantId],
  );
  const proposed = () =>
    stack.sql(`SELECT FROM drafts WHERE tenant_id = $1 AND name <> 'earlier'`, [admin.tenantId]);
  await useInSessions(admin, '1 + 1', '2 * 5', '9 - 2');
  for (const session of ['a', 'b', 'c']) {
    await admin.call('datetime', {}, { session });
    await admin.call('echo', { message: 'Done' }, { session });
  }
  // One worker takes the tenants in turn, so two later rounds show that this one's is over.
  await learned();
  await learned();
  expect(await proposed()).toHaveLength(1);
});

test("a model's prediction is no part of the value that a step is learned from or hands on", async () => {
  const admin = await stack.tenant();
  let guesses = 0;
  await useScriptedModel(admin, () => `Guess ${guesses++}.`, { predict: true });
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'calculate', tier: 'RESTRICTED' }] });
  for (const session of ['1 + 1', '2 * 5', '9 - 2']) {
    const { output } = await admin.call('calculate', { expression: session }, { session });
    const [message, note] = output.split('\n');
    expect(note).toContain('SIMULATION');
    await admin.call('echo', { message }, { session });
  }
  const { skill_id } = await until(async () => (await pending(admin))[0]);
  await decide(admin, 'approve', { skill_id });
  expect((await admin.call(skill_id, { expression: '6 * 7' })).output).toBe('6 * 7 = 42');
});

test("a FERAL manifest's flow runs its endpoints in order", async () => {
  const admin = await stack.tenant();
  const upstream = await startUpstream();
  const endpoints = [
    { id: 'open', url: `${upstream.url}/open`, description: 'Opens', params: [{ name: 'door' }] },
    { id: 'greet', url: `${upstream.url}/greet`, description: 'Greets', params: [{ name: 'who' }] },
  ];
  const flows = [
    {
      id: 'welcome',
      description: 'Lets someone in',
      steps: [{ endpoint_id: 'open' }, { endpoint_id: 'greet' }],
    },
  ];
  await admin.install({ 'manifest.json': { skill_id: 'house', description: 'A house', endpoints, flows } });
  expect(await admin.call('house__welcome', { door: 'front', who: 'Ada' })).toMatchObject({
    status: 'succeeded',
  });
  expect(upstream.requests.map(({ url }) => url)).toEqual(['/open?door=front', '/greet?who=Ada']);
});
