import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Skillyard } from '#shared/sdk';
import { addConnector, startMcpServer } from '../mcp/support.js';
import { Api } from '../support/api.js';
import { installEffects } from '../support/counting-skill.js';
import { answerMcp } from '../support/mcp-answers.js';
import { useScriptedModel } from '../support/model.js';
import { holdAtRow } from '../support/revocation.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';
import { ROLES, startIssuer, type Issuer } from './issuer.js';

const stack = Stack.shared();
let issuer: Issuer;
beforeAll(async () => void (issuer = await startIssuer()));

async function newTeam(settings?: object, provider = issuer) {
  const admin = await stack.tenant();
  return { admin, ...(await provider.connect(stack, admin, settings)) };
}

const me = async (api: Api) => (await api.send('GET', '/v1/me')).body;
const decide = (api: Api, { id }: { id: string }, verb = 'approve') =>
  api.send('POST', `/v1/calls/${id}/${verb}`, {});
const tryCall = async (api: Api, tool: string, args = {}, more = {}) => {
  const { body } = await api.send('POST', '/v1/calls', { tool, args, ...more });
  return body.code ?? body.status;
};

describe('JWTs', () => {
  test('a person has one id, their own user, and the rights of every role that their groups give', async () => {
    const { admin, settings, person } = await newTeam({ clientSecret: 'not-to-be-seen' });
    const [first, second] = [await person('dev', ['staff']), await person('dev', ['staff', 'other'])];
    const once = (api: Api) =>
      api.ok('POST', '/v1/calls', { tool: 'datetime' }, { 'idempotency-key': 'once' });
    const call = await once(first);
    expect(call).toMatchObject({
      user: 'dev@example.com',
      keyName: 'dev@example.com',
      keyId: (await me(second)).keyId,
    });
    expect((await once(second)).id).toBe(call.id);
    expect(await tryCall(first, 'datetime', {}, { user: 'another' })).toBe('forbidden');
    expect(await tryCall(first, 'shell', { command: 'ls' })).toBe('tier_not_allowed');
    expect((await first.send('GET', '/v1/audit')).status).toBe(403);

    const both = await person('both', ['staff', 'sre']);
    expect(await me(both)).toMatchObject({
      roles: ['agent', 'reviewer'],
      person: { email: 'both@example.com' },
    });
    expect((await both.call('datetime')).user).toBe('both@example.com');
    expect((await both.get('/v1/calls')).items).toHaveLength(2);
    expect((await both.send('GET', '/v1/keys')).status).toBe(403);
    expect(await tryCall(await person('reader', ['sre']), 'datetime')).toBe('forbidden');
    expect(await me(await person('guest', ['other']))).toMatchObject({
      status: 403,
      error: expect.stringMatching(/no role/),
    });

    // Someone else with the same address gets neither the id nor the workspace.
    const namesake = await me(await person('dev', ['staff'], { sub: 'second' }));
    expect(namesake.user).toBe(`person-${namesake.keyId}`);
    expect((await admin.get('/v1/people')).items).toHaveLength(4);
    expect((await admin.get('/v1/keys')).items).toHaveLength(1);
    expect((await admin.send('DELETE', `/v1/keys/${call.keyId}`)).status).toBe(404);

    await admin.ok('PUT', '/v1/sso', {
      ...settings,
      clientSecret: undefined,
      roles: { ...ROLES, staff: 'reviewer' },
    });
    expect((await me(first)).roles).toEqual(['reviewer']);
    const stored = [await admin.get('/v1/sso'), await admin.get('/v1/audit')];
    expect(stored[0].hasClientSecret).toBe(true);
    expect(JSON.stringify(stored)).not.toContain('not-to-be-seen');
    await admin.ok('DELETE', '/v1/sso');
    expect((await me(first)).status).toBe(401);
  });

  test('a demoted, disabled or erased person loses what they had, but not the keys that they made', async () => {
    const { admin, person } = await newTeam();
    const boss = await person('boss', ['admins'], { iat: Date.now() / 1000 - 60 });
    const { keyId } = await me(boss);
    const made = await boss.withKey({});
    await boss.ok('POST', '/v1/agents', { name: 'helper', description: 'Helps', instructions: 'Help.' });
    const demoted = await person('boss', ['staff']);
    expect((await me(demoted)).role).toBe('agent');
    expect((await me(boss)).role).toBe('agent');
    expect((await admin.get('/v1/agents')).items[0].endedAt).not.toBeNull();
    expect((await demoted.send('POST', '/v1/session')).status).toBe(401);

    await admin.ok('PATCH', `/v1/people/${keyId}`, { disabled: true });
    expect([(await me(demoted)).status, (await me(await person('boss', ['admins']))).status]).toEqual([
      401, 401,
    ]);
    await admin.ok('PATCH', `/v1/people/${keyId}`, { disabled: false });
    expect((await me(demoted)).keyId).toBe(keyId);
    await admin.ok('DELETE', '/v1/users/boss@example.com');
    expect((await admin.get('/v1/people')).items).toEqual([]);
    expect((await me(made)).role).toBe('agent');
    expect((await admin.get('/v1/keys')).items.at(-1).createdBy).toBe(`key:${keyId}`);
  });

  test('P8: the audit finds all that a person did, after their email changes and they or their keys are erased', async () => {
    const { admin, person } = await newTeam();
    const boss = await person('boss', ['admins'], { iat: Date.now() / 1000 - 60 });
    const { keyId } = await me(boss);
    const made = await boss.withKey({ role: 'admin', user: 'ada' });
    await made.ok('POST', '/v1/agents', { name: 'helper' });
    const search = (who: string) => admin.get(`/v1/audit?person=${who}`);
    const done = await search('boss@example.com');
    expect(done.items.map(({ action }: any) => action)).toEqual([
      'agent.created',
      'key.created',
      'key.created',
    ]);

    await admin.ok('DELETE', '/v1/users/ada');
    expect(await search('boss@example.com')).toEqual(done);
    await me(await person('boss', ['admins'], { email: 'chief@example.com' }));
    expect(await search('boss@example.com')).toEqual(done);
    await admin.ok('DELETE', '/v1/users/boss@example.com');
    for (const who of ['Boss@example.com', 'chief@example.com', keyId.toUpperCase()])
      expect(await search(who)).toEqual(done);
  });

  test('P8: an install does not become current if its person is no longer an admin', async () => {
    const { admin, person } = await newTeam();
    const boss = await person('boss', ['admins'], { iat: Date.now() / 1000 - 60 });
    const server = await startUpstream(async ({ body }, response) => {
      const { id, method } = JSON.parse(body || '{}');
      if (method === 'tools/list') await me(await person('boss', ['staff']));
      return id === undefined ? response.writeHead(202).end() : answerMcp(id, method);
    });
    await expect(addConnector(boss, 'late', server)).rejects.toThrow('403');
    expect((await admin.send('GET', '/v1/skills/late')).status).toBe(404);
  });

  test('P8: a key that is revoked while its provider answers does not connect that provider', async () => {
    const admin = await stack.tenant();
    const key = await admin.withKey({ role: 'admin' });
    const { url } = await startUpstream(async (_, response) => {
      await admin.ok('DELETE', `/v1/keys/${key.keyId}`);
      const endpoints = { authorization_endpoint: url, token_endpoint: url, jwks_uri: url };
      response.end(JSON.stringify({ issuer: url, ...endpoints }));
    });
    const { status } = await key.send('PUT', '/v1/sso', { issuer: url, clientId: 'late', roles: ROLES });
    expect([status, (await admin.send('GET', '/v1/sso')).status]).toEqual([401, 404]);
  });

  test("P8: a key that is revoked while people's roles are rewritten changes none", async () => {
    const { admin, settings, person } = await newTeam();
    const [key, dev] = [await admin.withKey({ role: 'admin' }), await person('dev', ['staff'])];
    const { status } = await holdAtRow(
      stack,
      { table: 'people', id: (await me(dev)).keyId, statement: '%people%' },
      () => key.send('PUT', '/v1/sso', { ...settings, roles: { ...ROLES, staff: 'admin' } }),
      () => admin.ok('DELETE', `/v1/keys/${key.keyId}`),
    );
    expect([status, (await admin.get('/v1/people')).items[0].roles]).toEqual([401, ['agent']]);
  });

  test('while people are demoted, a key can be revoked, and they make no sub-agent', async () => {
    const { admin, settings, person } = await newTeam();
    const key = await admin.withKey({});
    const bosses = new Map();
    for (const boss of [await person('one', ['admins']), await person('two', ['admins'])])
      bosses.set((await me(boss)).keyId, boss);
    const [demotedId, nextId] = [...bosses.keys()].sort();
    const early = await bosses.get(demotedId).ok('POST', '/v1/agents', { name: 'early' });
    let created: { status: number } | undefined;
    let revoked;
    await holdAtRow(
      stack,
      { table: 'people', id: nextId, statement: '%people%' },
      () => admin.ok('PUT', '/v1/sso', { ...settings, roles: { ...ROLES, admins: 'agent' } }),
      async () => {
        void bosses
          .get(demotedId)
          .send('POST', '/v1/agents', { name: 'late' })
          .then((reply) => (created = reply));
        const waiting = `SELECT FROM pg_stat_activity, unnest(pg_blocking_pids(pid)) AS blocker
          WHERE blocker IN (SELECT pid FROM pg_locks WHERE objid = (hashtext($1) & 2147483647)::oid)`;
        await until(async () => created ?? (await stack.sql(waiting, [admin.tenantId])).length);
        // This one waits for the save too, and must not hold up the next.
        revoked = admin.send('DELETE', `/v1/keys/${early.keyId}`);
        await until(async () => created ?? (await stack.sql(waiting, [admin.tenantId])).length > 1);
        await admin.ok('DELETE', `/v1/keys/${key.keyId}`);
      },
    );
    await until(() => created);
    expect([created, await revoked]).toMatchObject([{ status: 403 }, { status: 204 }]);
  });

  test('an admin may remove the provider that signed them in', async () => {
    const boss = await (await newTeam()).person('boss', ['admins']);
    expect((await boss.send('DELETE', '/v1/sso')).status).toBe(204);
  });

  test('P8: a key that is revoked meanwhile enables nobody', async () => {
    const { admin, person } = await newTeam();
    const [key, boss] = [await admin.withKey({ role: 'admin' }), await person('boss', ['admins'])];
    const path = `/v1/people/${(await me(boss)).keyId}`;
    await admin.ok('PATCH', path, { disabled: true });
    const { status } = await holdAtRow(
      stack,
      { table: 'tenants', id: admin.tenantId, statement: '%tenants%' },
      () => key.send('PATCH', path, { disabled: false }),
      () => admin.ok('DELETE', `/v1/keys/${key.keyId}`),
    );
    expect([status, (await me(boss)).status]).toEqual([401, 401]);
  });

  test.each([
    ['demoted', ['staff'], 403],
    ['promoted', ['admins'], 200],
  ])('P8: the approval of a person who is %s meanwhile follows their new role', async (_, groups, status) => {
    const { admin, person } = await newTeam();
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'datetime', effect: 'ask' }] });
    const reviewer = await person('both', ['staff', 'sre'], { iat: Date.now() / 1000 - 60 });
    const call = await admin.call('datetime', {}, { waitMs: 0 });
    const reply = await holdAtRow(
      stack,
      { table: 'calls', id: call.id, statement: '%"approvals"%' },
      () => decide(reviewer, call),
      async () => me(await person('both', groups)),
    );
    expect(reply.status).toBe(status);
  });

  test('a token with a lesser role than its person starts nothing that would act with their rights', async () => {
    const { person } = await newTeam();
    const narrow = await person('dev', ['staff'], { iat: Date.now() / 1000 - 60 });
    expect(await tryCall(narrow, 'datetime')).toBe('succeeded');
    const full = await person('dev', ['admins']);
    expect(await tryCall(full, 'datetime')).toBe('succeeded');
    expect((await me(narrow)).role).toBe('agent');
    expect(await tryCall(narrow, 'datetime')).toBe('forbidden');
    const task = { kind: 'task', name: 'clock', tool: 'datetime', repeat: '1d' };
    expect((await narrow.send('POST', '/v1/schedules', task)).status).toBe(403);
    await full.ok('POST', '/v1/schedules', task);
  });

  test("a held call is rejected if whoever asked is now fixed to another user than the call's", async () => {
    const { admin, person } = await newTeam();
    await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'datetime', effect: 'ask' }] });
    const boss = await person('boss', ['admins'], { iat: Date.now() / 1000 - 60 });
    const others = [await boss.call('datetime', {}, { user: 'another' }), await boss.call('datetime')];
    const own = await boss.call('datetime', {}, { user: 'boss@example.com' });
    expect((await me(await person('boss', ['staff']))).role).toBe('agent');
    for (const call of others)
      expect((await decide(admin, call)).body).toMatchObject({
        status: 'rejected',
        error: { code: 'forbidden' },
      });
    await decide(admin, own);
    expect((await admin.ended(own)).status).toBe('succeeded');
  });

  test("P5: a bad token is refused, and one tenant's provider signs nobody in to another", async () => {
    const other = await startIssuer();
    const { admin, settings, person } = await newTeam();
    const good = await person('dev', ['staff']);
    const claims = { sub: 'dev', groups: ['admins'], aud: settings.audience };
    const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');
    const [header, payload, signature] = good.key.split('.');
    const slug = (await me(admin)).tenant.slug;
    const ask = async (token: string, tenant = slug) =>
      (await new Api(stack.url, token).send('GET', '/v1/me', undefined, { 'skillyard-tenant': tenant })).body;
    const bad = {
      expired: await issuer.sign({ ...claims, exp: Date.now() / 1000 - 1 }),
      endless: await issuer.sign({ ...claims, exp: undefined }),
      early: await issuer.sign({ ...claims, nbf: Date.now() / 1000 + 600 }),
      issuer: await issuer.sign({ ...claims, iss: other.url }),
      audience: await issuer.sign({ ...claims, aud: 'another' }),
      subject: await issuer.sign({ ...claims, sub: 'a\0b' }),
      signer: await other.sign({ ...claims, iss: issuer.url }),
      unsigned: `${encode({ alg: 'none' })}.${payload}.`,
      symmetric: `${encode({ alg: 'HS256' })}.${payload}.${signature}`,
      edited: `${header}.${encode({ ...claims, iss: issuer.url, exp: 9e9 })}.${signature}`,
    };
    for (const [fault, token] of Object.entries(bad))
      expect([fault, (await ask(token)).status]).toEqual([fault, 401]);

    // The neighbour claims the same issuer and audience, and gains nothing by it.
    const neighbour = await stack.tenant();
    await neighbour.ok('PUT', '/v1/sso', settings);
    expect((await me(good)).tenant.slug).toBe(slug);
    const binding = { jwtBindings: [{ issuer: issuer.url, audience: settings.audience }] };
    expect((await stack.operator.send('PATCH', `/v1/tenants/${neighbour.tenantId}`, binding)).status).toBe(
      409,
    );
    await neighbour.ok('PUT', '/v1/sso', { ...settings, issuer: other.url });
    const [theirs, tenant] = [await other.sign(claims), (await me(neighbour)).tenant.slug];
    expect((await me(new Api(stack.url, theirs))).error).toContain('Skillyard-Tenant');
    expect([(await ask(theirs)).status, (await ask(good.key, tenant)).status]).toEqual([401, 401]);
    expect((await new Skillyard({ url: stack.url, key: theirs, tenant }).get('/v1/me')).tenant.slug).toBe(
      tenant,
    );
  });

  test("the provider is reached through the gate, may rotate its keys, and isn't needed for each token", async () => {
    const own = await startIssuer();
    const { admin, settings, person } = await newTeam({}, own);
    const refusal = async (url: string) =>
      (await admin.send('PUT', '/v1/sso', { ...settings, issuer: url })).body;
    expect((await refusal('http://127.0.0.2:1')).code).toBe('egress_refused');
    expect((await refusal(`${own.url}/`)).error).toContain(`gives its issuer as "${own.url}"`);
    expect((await me(await person('before', ['staff']))).role).toBe('agent');
    await own.rotate();
    expect((await me(await person('after', ['staff']))).role).toBe('agent');
    own.close();
    expect((await me(await person('during', ['staff']))).role).toBe('agent');
    expect((await admin.ok('PUT', '/v1/sso', { ...settings, roles: {} })).warnings).toEqual([
      expect.stringMatching(/nobody/),
    ]);
  });

  test('the claims of Entra ID, Okta, Keycloak and Google', async () => {
    const { admin, settings, bearer } = await newTeam({
      roles: { ...ROLES, 'eng/sre': 'reviewer', '/eng': 'agent' },
    });
    const read = async (claims: object) => me(await bearer({ sub: 'someone', ...claims }));
    const groups = ['staff'];
    const entra = await read({ oid: 'o', tid: 't', email: 'Entra@Example.com', xms_edov: true, groups });
    expect(entra.person).toMatchObject({ subject: 'o', email: 'entra@example.com', emailVerified: true });
    expect((await read({ sub: 'for another app', oid: 'o', tid: 't', groups })).person).toMatchObject({
      id: entra.keyId,
      emailVerified: true,
    });
    for (const overage of [{ _claim_names: { groups: 'src1' } }, { hasgroups: true }])
      expect((await read(overage)).error).toContain('too many groups');
    expect((await read({})).error).toContain('no groups in "groups"');
    expect((await read({ sub: 'login@example.com', uid: '00u1', cid: 'app', groups })).person.subject).toBe(
      '00u1',
    );
    expect((await read({ groups: ['/eng/sre'] })).roles).toEqual(['agent', 'reviewer']);
    const deep = Array.from({ length: 12 }, (_, n) => `/${n}${'/a'.repeat(90)}`);
    expect((await read({ sub: 'deep', groups: ['/eng/sre', ...deep] })).status).toBe(403);
    expect((await read({ sub: 'leaf', groups: ['/contractors/admins'] })).status).toBe(403);

    await admin.ok('PUT', '/v1/sso', { ...settings, groupsClaim: 'realm_access.roles' });
    expect((await read({ realm_access: { roles: ['admins'] } })).role).toBe('admin');
    const roles = { 'example.com': 'agent', 'boss@example.com': 'admin' };
    await admin.ok('PUT', '/v1/sso', { ...settings, groupsClaim: 'hd', roles });
    const boss = { hd: 'example.com', email: 'boss@example.com' };
    expect((await read({ ...boss, sub: '1', email_verified: 'true' })).role).toBe('admin');
    expect(await read({ ...boss, sub: '2', email_verified: false })).toMatchObject({
      role: 'agent',
      user: expect.stringMatching(/^person-/),
    });
  });
});

describe('named approvers', () => {
  const ask = (tool: string, from: string[], count?: number) => ({
    tool,
    effect: 'ask',
    approval: { from, count },
  });

  test('P10: a call runs when enough different approvers agree, none of whom asked for it', async () => {
    const { admin, person } = await newTeam();
    const effects = await installEffects(admin);
    const [asker, lead, oncall] = await Promise.all([
      person('asker', ['admins', 'sre']),
      person('lead', ['admins', 'sre']),
      person('oncall', ['approvers']),
    ]);
    const [bot, askersKey, leadsKey] = [
      await asker.withKey({}),
      await asker.withKey({ role: 'reviewer' }),
      await lead.withKey({ role: 'reviewer' }),
    ];
    await admin.ok('PUT', '/v1/policy', { rules: [ask('*', ['group:sre', 'OnCall@example.com'], 2)] });
    const call = await bot.call('effects__now', { tag: 'one' });
    const unverified = await person('oncall', ['approvers'], { sub: 'impostor', email_verified: false });
    for (const outsider of [asker, askersKey, admin, unverified, await person('other', ['approvers'])])
      for (const verb of ['approve', 'reject']) expect((await decide(outsider, call, verb)).status).toBe(403);
    const waitsFor = (...people: Api[]) =>
      Promise.all(people.map(async (api) => (await api.get('/v1/calls?waitingForMe=true')).items.length));
    expect(await waitsFor(asker, bot, admin, lead, oncall)).toEqual([0, 0, 0, 1, 1]);

    expect((await decide(leadsKey, call)).body).toMatchObject({
      status: 'awaiting_approval',
      approval: { decidedBy: null, needed: { count: 1, from: ['group:sre', 'OnCall@example.com'] } },
    });
    expect([(await decide(lead, call)).status, (await decide(leadsKey, call)).status]).toEqual([409, 409]);
    expect(await waitsFor(lead, oncall)).toEqual([0, 1]);
    await decide(oncall, call);
    expect(await bot.ended(call)).toMatchObject({
      status: 'succeeded',
      approval: {
        needed: null,
        decisions: [{ approved: true }, { name: 'oncall@example.com', approved: true }],
      },
    });
    const done = async (who: string) =>
      (await admin.get(`/v1/audit?callId=${call.id}&person=${who}@example.com`)).items;
    expect(await done('asker')).toMatchObject([
      { action: 'call.held', details: { keyMaker: { email: 'asker@example.com' } } },
    ]);
    expect(await done('oncall')).toMatchObject([
      { action: 'call.approved', details: { person: { emailVerified: true } } },
    ]);

    const rejected = await asker.call('effects__now', { tag: 'two' });
    await decide(lead, rejected);
    expect((await decide(oncall, rejected, 'reject')).body).toMatchObject({
      status: 'rejected',
      approval: { decisions: [{ approved: true }, { approved: false }] },
    });
    const lapsed = await asker.call('effects__now', { tag: 'three' });
    await decide(lead, lapsed);
    await admin.ok('PATCH', `/v1/people/${(await me(lead)).keyId}`, { disabled: true });
    expect((await decide(leadsKey, lapsed)).status).toBe(403);
    expect((await decide(oncall, lapsed)).body.status).toBe('awaiting_approval');
    expect(effects.tags()).toEqual(['one']);
    for (const method of ['PUT', 'GET', 'DELETE'])
      expect((await admin.send(method, '/v1/files/a.txt', method === 'PUT' ? 'a' : undefined)).status).toBe(
        403,
      );
  });

  test("P10: neither another's sub-agent nor a skill's command gets round a rule", async () => {
    const { admin, person } = await newTeam();
    const [owner, runner, third] = await Promise.all([
      person('owner', ['admins', 'sre']),
      person('runner', ['admins', 'sre']),
      person('third', ['sre']),
    ]);
    const rules = [
      ask('datetime', ['group:sre']),
      ask('tool__*', ['group:sre']),
      ask('shell', ['owner@example.com']),
    ];
    await admin.install({
      'SKILL.md': '---\nname: tool\ndescription: A tool.\n---\nRun it.',
      'scripts/a.sh': 'true',
    });
    await admin.ok('PUT', '/v1/policy', { rules });
    await useScriptedModel(admin, () => [['datetime', {}]]);
    await owner.ok('POST', '/v1/agents', { name: 'helper', description: 'Helps', instructions: 'Help.' });
    const run = await runner.call(
      'agent_manager',
      { action: 'message', name: 'helper', message: 'Go.' },
      { waitMs: 0 },
    );
    const held = await until(async () => (await third.get('/v1/calls?waitingForMe=true')).items[0]);
    expect([(await decide(owner, held)).status, (await decide(runner, held)).status]).toEqual([403, 403]);
    await admin.ok('POST', `/v1/calls/${run.id}/cancel`, {});

    const command = await admin.call('tool__run', { command: 'true' }, { waitMs: 0 });
    expect([(await decide(third, command)).status, (await decide(owner, command, 'reject')).status]).toEqual([
      403, 200,
    ]);
  });

  test("P10: whoever has another's sub-agent schedule a call has asked for it, even once the schedule is gone", async () => {
    const { admin, person } = await newTeam();
    const [owner, runner, third] = await Promise.all([
      person('owner', ['admins', 'sre']),
      person('runner', ['admins', 'sre']),
      person('third', ['sre']),
    ]);
    await admin.ok('PUT', '/v1/policy', { rules: [ask('datetime', ['group:sre'])] });
    const task = { action: 'create', name: 'clock', tool: 'datetime', interval: '1d' };
    await useScriptedModel(admin, ({ messages }) =>
      messages.at(-1).role === 'tool' ? 'Done.' : [['task_manager', task]],
    );
    const agent = { name: 'helper', description: 'Helps', instructions: 'Help.', maxTier: 'CONTROLLED' };
    await owner.ok('POST', '/v1/agents', agent);
    await runner.call('agent_manager', { action: 'message', name: 'helper', message: 'Go.' }, { waitMs: 0 });
    const { id } = await until(async () => (await admin.get('/v1/schedules')).items[0]);
    await stack.sql('UPDATE schedules SET due_at = now() WHERE id = $1', [id]);
    const held = await until(async () => (await third.get('/v1/calls?waitingForMe=true')).items[0]);
    await admin.ok('DELETE', `/v1/schedules/${id}`);
    const statuses = [];
    for (const api of [owner, runner, third]) statuses.push((await decide(api, held)).status);
    expect(statuses).toEqual([403, 403, 200]);
  });

  test.each(['update', 'trigger', 'resume'])(
    "P10: whoever makes the change '%s' to another's schedule has asked for its calls too",
    async (action) => {
      const { admin, person } = await newTeam();
      const [maker, changer, third] = await Promise.all([
        person('maker', ['admins', 'sre']),
        person('changer', ['admins', 'sre']),
        person('third', ['sre']),
      ]);
      await admin.ok('PUT', '/v1/policy', { rules: [ask('datetime', ['group:sre'])] });
      const task = { name: 'clock', tool: 'datetime', interval: '1d' };
      await maker.call('task_manager', { action: 'create', ...task });
      const { id } = (await admin.get('/v1/schedules')).items[0];
      if (action === 'resume') await admin.ok('POST', `/v1/schedules/${id}/pause`, {});
      expect((await changer.call('task_manager', { action, ...task })).status).toBe('succeeded');
      if (action !== 'trigger') await stack.sql('UPDATE schedules SET due_at = now() WHERE id = $1', [id]);
      const held = await until(async () => (await third.get('/v1/calls?waitingForMe=true')).items[0]);
      const statuses = [];
      for (const api of [maker, changer, third]) statuses.push((await decide(api, held)).status);
      expect(statuses).toEqual([403, 403, 200]);
    },
  );

  test('a rule counts the known reviewers of a group, and each person once', async () => {
    const { admin, person } = await newTeam();
    const groups = { ada: ['sre', '/night'], bob: ['sre', 'night'], eve: ['staff', 'night'] };
    for (const [name, own] of Object.entries(groups)) await (await person(name, own)).get('/v1/me');
    const check = async (from: string[], count: number) =>
      (await admin.ok('PUT', '/v1/policy', { rules: [ask('echo', from, count)] })).warnings.join();
    expect(await check(['group:night'], 2)).toBe('');
    expect(await check(['group:night', 'ADA@example.com'], 3)).toContain('and has 2');
    expect(await check(['eve@example.com'], 1)).toContain('not the verified email of a reviewer');
  });

  test('P10: keys are named once, and a policy that changes meanwhile can only ask for more', async () => {
    const admin = await stack.tenant();
    const reviewer = (name: string) => admin.withKey({ role: 'reviewer', name });
    const [one, two, agent] = [await reviewer('one'), await reviewer('two'), await admin.withKey({})];
    const save = (...rules: object[]) => admin.send('PUT', '/v1/policy', { rules });
    await save({ tool: 'datetime', effect: 'ask' });
    const call = await agent.call('datetime');
    const { body } = await save(ask('datetime', ['key:one', 'key:two', 'key:admin'], 2));
    expect(body.warnings).toEqual([]);
    expect(body.rules[0].approval.from).toContain(`key:${one.keyId}`);
    const own = await admin.call('datetime');
    expect([(await decide(one, own)).status, (await decide(admin, call)).status]).toEqual([403, 403]);
    expect((await decide(await reviewer('one'), call)).status).toBe(403);
    expect((await decide(one, call)).body.approval.needed).toEqual({ count: 1, from: ['key:two'] });
    await save();
    expect((await decide(one, call)).status).toBe(409);
    await decide(two, call);
    expect((await agent.ended(call)).status).toBe('succeeded');

    expect((await save(ask('echo', ['key:one']))).body).toMatchObject({
      status: 422,
      error: expect.stringMatching(/2 keys/),
    });
    for (const rule of [
      { ...ask('echo', ['key:two']), effect: 'allow' },
      ask('echo', ['sre']),
      { tool: 'echo', per: 'key' },
    ])
      expect((await save(rule)).status).toBe(422);
    const isHopeless = async (from: string[], count?: number) =>
      (await save(ask('echo', from, count))).body.warnings.some((text: string) =>
        text.includes('nobody could satisfy'),
      );
    for (const from of ['group:sre', 'a@example.com', 'key:missing', 'key:test'])
      expect(await isHopeless([from])).toBe(true);
    await issuer.connect(stack, admin);
    expect([await isHopeless(['group:sre'], 5), await isHopeless(['key:two', 'a@example.com'], 2)]).toEqual([
      false,
      false,
    ]);
    expect([await isHopeless(['group:staff']), await isHopeless(['key:two', 'a@example.com'], 3)]).toEqual([
      true,
      true,
    ]);
  });
});

describe('policy by tool and person', () => {
  test('the example policies decide as they say', async () => {
    const { admin, person } = await newTeam({ maxTier: 'RESTRICTED' });
    const { upstream } = await installEffects(admin);
    const tools = [
      { name: 'look', annotations: { readOnlyHint: true } },
      { name: 'add', annotations: { destructiveHint: false } },
      { name: 'unknown' },
    ];
    await addConnector(admin, 'remote', await startMcpServer(tools));
    const [dev, sre] = [await person('dev', ['staff']), await person('sre', ['staff', 'sre'])];
    const calls: [string, object][] = [
      ['datetime', {}],
      ['remote__look', {}],
      ['http_request', { url: upstream.url }],
      ['remote__add', {}],
      ['effects__now', { tag: 'a' }],
      ['remote__unknown', {}],
      ['http_request', { url: upstream.url, method: 'delete' }],
    ];
    const use = async (name: string) => {
      const saved = await admin.ok('PUT', '/v1/policy', readFileSync(`examples/policies/${name}.json`));
      expect(saved.warnings).toEqual([]);
    };
    const judge = async (api: Api) => {
      const replies = await Promise.all(calls.map(([tool, args]) => api.call(tool, args, { dryRun: true })));
      return replies.map(({ decision }) => decision.effect).join(' ');
    };
    await use('two-person-writes');
    expect(await judge(dev)).toBe('allow allow allow ask ask ask ask');
    expect((await dev.call('remote__add')).approval.needed).toEqual({ count: 2, from: ['group:approvers'] });
    await use('guarded-deletes');
    expect(await judge(sre)).toBe('allow allow allow allow allow ask ask');
    for (const api of [dev, admin]) expect(await judge(api)).toBe('allow allow allow allow allow ask deny');
    expect((await admin.call(...calls.at(-1)!, { dryRun: true })).decision.reason).toBe(
      'Only SRE may delete.',
    );

    await use('fair-shares');
    const rule = async (api: Api, index: number) =>
      (await api.call(...calls[index]!, { dryRun: true })).decision.rule;
    expect([await rule(admin, 0), await rule(dev, 2), await rule(dev, 0)]).toEqual([0, 1, 2]);
  });

  test('each user or key has a limit of its own, and an unverified email is no email', async () => {
    const { admin, person } = await newTeam();
    const rules = [
      { tool: 'datetime', perHour: 1, per: 'user' },
      { tool: 'calculate', perHour: 1, per: 'key' },
      {
        tool: 'echo',
        when: "!('dev@example.com' in [key.name, person == null ? '' : person.email])",
        effect: 'deny',
      },
    ];
    await admin.ok('PUT', '/v1/policy', { rules });
    const [agent, dev] = [await admin.withKey({}), await person('dev', ['staff'])];
    const outcomes = [];
    for (const [api, user] of [[admin, 'a b'], [agent, 'a b'], [agent, 'a'], [admin], [agent]] as [
      Api,
      string?,
    ][])
      outcomes.push(await tryCall(api, 'datetime', {}, { user }));
    for (const api of [admin, agent, agent, dev, await person('dev', ['staff'], { jti: 'another' })])
      outcomes.push(await tryCall(api, 'calculate', { expression: '1' }));
    expect(outcomes.map((outcome) => (outcome === 'rate_limited' ? 'no' : outcome))).toEqual(
      ['succeeded no succeeded succeeded no', 'succeeded succeeded no succeeded no'].join(' ').split(' '),
    );
    const unverified = await person('dev', ['staff'], { sub: 'other', email_verified: false });
    const echo = (api: Api) => tryCall(api, 'echo', { message: 'a' });
    expect(await Promise.all([dev, unverified, agent].map(echo))).toEqual([
      'succeeded',
      'policy_denied',
      'policy_denied',
    ]);
  });
});
