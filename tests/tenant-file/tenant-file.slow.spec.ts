import { hash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { afterAll, expect, test } from '@jest/globals';
import { Ajv } from 'ajv';
import { Webhook } from 'standardwebhooks';
import { parse, stringify } from 'yaml';
import { Skillyard, SkillyardError } from '#shared/sdk';
import {
  exportTenant,
  formatTenantFile,
  Plan,
  Source,
  writeExport,
  type IssuedValue,
} from '#shared/tenant-file';
import { httpSkill, install, newSigner, packFiles, upload } from '../marketplace/publisher.js';
import { addConnector, startMcpServer } from '../mcp/support.js';
import { startIssuer } from '../people/issuer.js';
import { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack, uniqueName } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();
const root = mkdtempSync(join(tmpdir(), 'skillyard-tenant-file-'));
afterAll(() => rmSync(root, { recursive: true }));

const LIMITS = { maxBundleFiles: 100, maxUnpackedBytes: 1e6 };
const SIGNING_SECRET = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;
const note = (name: string, text = 'Text.') => ({
  'SKILL.md': `---\nname: ${name}\ndescription: A note.\n---\n${text}`,
});
const connect = ({ url, key }: Api) => new Skillyard({ url, key });
const summarize = (changes: any[]) =>
  changes.map(({ action, kind, name }) => `${action} ${kind} ${name}`.trim());
const listKeys = async (admin: Api) =>
  (await admin.get('/v1/keys')).items.filter((key: any) => !key.revokedAt);

const cli = ({ url, key }: Api, args: string[], env = {}) =>
  runCli(args, { SKILLYARD_URL: url, SKILLYARD_KEY: key, SKILLYARD_HOME: join(root, 'home'), ...env });

function plan(client: Skillyard, file: object | string, { env = {}, prune = false } = {}) {
  const source = new Source('t.yaml', typeof file === 'string' ? file : stringify(file), env);
  return Plan.make(client, source, { prune, folder: root, limits: LIMITS });
}

async function apply(client: Skillyard, file: object | string, options = {}, saved: IssuedValue[] = []) {
  const made = await plan(client, file, options);
  await made.apply({ save: async (value) => void saved.push(value), onChange: () => undefined });
  return { changes: summarize(made.changes), details: made.changes.map(({ details }) => details), saved };
}

async function publish(publisher: Api, name: string, versions: string[]) {
  const signer = newSigner();
  await publisher.ok('POST', '/api/v1/auth/github/register_pubkey', { pubkey_hex: signer.key });
  const ids = [];
  for (const version of versions) {
    const archive = await packFiles(httpSkill(name, 'http://127.0.0.1:1/', { version }));
    const { body } = await upload(publisher, archive, signer.sign(archive), {
      name,
      skill_id: name,
      version,
    });
    await stack.operator.ok('POST', `/api/v1/review/${body.id}/approve`);
    ids.push(body.id);
  }
  return ids;
}

test('an export, applied to an empty tenant, gives the same tenant and then an empty plan', async () => {
  const [source, target, issuer, hook] = [
    await stack.tenant(),
    await stack.tenant(),
    await startIssuer(),
    await startUpstream(),
  ];
  const server = await startMcpServer([{ name: 'find' }], (token) => token === 'token-of-the-server');
  const [signed, slack] = [`${hook.url}/in`, `${hook.url}/services/path-of-slack`];
  const [token, adasSecret] = ['Bearer token-of-the-hook', 'secret-of-ada'];
  const mark = (...identity: string[]) => hash('sha256', JSON.stringify(identity)).slice(0, 6).toUpperCase();
  const env = {
    SECRET_NOTES: 'token-of-the-server',
    [`SECRET_CRM_ADA_${mark('ada')}`]: adasSecret,
    MODEL_API_KEY: 'key-of-the-model',
    SSO_CLIENT_SECRET: 'secret-of-the-client',
    [`WEBHOOK_${mark(signed)}_AUTHORIZATION`]: token,
    [`WEBHOOK_${mark(slack)}_URL`]: slack,
    CONNECTOR_OPEN_MCP_URL: `${(await startMcpServer([{ name: 'read' }])).url}?token=token-in-the-address`,
  };
  const market = uniqueName();
  await install(source, (await publish(source, market, ['1.0.0', '2.0.0']))[0]);
  await source.ok('PUT', '/v1/secrets/notes', { value: env.SECRET_NOTES, hosts: [server.host] });
  await source.ok('PUT', '/v1/secrets/crm', { value: adasSecret, user: 'ada', inBody: true });
  await addConnector(source, 'notes', server, { auth: { type: 'bearer' } });
  await addConnector(source, 'open', { url: env.CONNECTOR_OPEN_MCP_URL });
  await source.install({
    'api.json': {
      openapi: '3.1.0',
      info: { title: 'Pets' },
      servers: [{ url: hook.url }],
      paths: { '/pets': { get: {} } },
    },
  });
  await source.ok('POST', '/v1/skills?confined=true', {
    files: {
      ...note('guide'),
      'odd.txt': '\ufeff a\r\n\u00a0b:\u00a0c\n\n',
      'tabs.txt': '\tx\n',
      'logo.bin': { base64: '/wD+' },
    },
  });
  await source.ok('PATCH', '/v1/skills/guide', { enabled: false, repeatable: true });
  await source.withKey({ name: 'lead', role: 'reviewer' });
  await source.withKey({ name: 'bot', tools: ['notes__*'], user: 'ada', expiresAt: '2999-01-01T00:00:00Z' });
  await source.withKey({ name: 'bot' });
  await source.ok('PUT', '/v1/policy', {
    rules: [{ tool: 'notes__*', effect: 'ask', approval: { from: ['key:lead'] } }],
    redact: { detect: ['card'] },
  });
  await source.ok('POST', '/v1/webhooks', {
    url: signed,
    headers: { Authorization: token },
  });
  await source.ok('POST', '/v1/webhooks', {
    url: slack,
    format: 'slack',
    types: ['approval.requested'],
  });
  await source.ok('PUT', '/v1/sso', {
    issuer: issuer.url,
    clientId: 'c',
    clientSecret: env.SSO_CLIENT_SECRET,
    roles: { sre: 'reviewer' },
  });
  await source.ok('PUT', '/v1/model', {
    provider: 'openai',
    model: 'm',
    baseUrl: hook.url,
    apiKey: env.MODEL_API_KEY,
    predict: false,
  });
  await source.call('agent_manager', { action: 'create', name: 'helper' });

  const [file, keysFile] = [join(root, 'git/tenant.yaml'), join(root, 'keys.env')];
  const exported = await cli(source, ['export', file]);
  const text = readFileSync(file, 'utf8');
  expect(readFileSync(join(root, 'git/skills/guide/logo.bin'), 'base64')).toBe('/wD+');
  expect(parse(text).connectors).toContainEqual({ name: 'pets', openapi: 'connectors/pets.json' });
  const validate = new Ajv({ strict: false, logger: false }).compile(
    JSON.parse(readFileSync('docs/tenant.schema.json', 'utf8')),
  );
  expect([validate(parse(text)), validate({ secrets: [{ name: 'a', value: 'b' }] })]).toEqual([true, false]);

  const audited = (await target.get('/v1/audit')).items;
  const planned = await cli(target, ['plan', file], env);
  expect(planned).toMatchObject({ code: 2, stdout: expect.stringContaining('+ connector notes') });
  expect((await target.get('/v1/audit')).items).toEqual(audited);
  const applied = await cli(target, ['apply', file, '--keys-file', keysFile, '--json'], env);
  expect(applied.code).toBe(0);
  expect(JSON.parse(applied.stdout).saved.variables).toEqual([
    'KEY_LEAD',
    `KEY_BOT_${mark('bot', 'agent', 'ada')}`,
    expect.stringMatching(/^KEY_BOT_\w{6}$/),
    expect.stringMatching(/^WEBHOOK_/),
  ]);
  expect(await cli(target, ['plan', file, '--prune'], env)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^No changes/),
  });

  const inline = formatTenantFile((await exportTenant(connect(source), true)).content);
  expect((await cli(target, ['export'])).stdout).toBe(inline);
  for (const tenant of [source, target])
    expect((await plan(connect(tenant), inline, { env })).changes).toEqual([]);

  const issued = parseEnv(readFileSync(keysFile, 'utf8')) as Record<string, string>;
  expect(statSync(keysFile).mode & 0o777).toBe(0o600);
  const printed = JSON.stringify([exported, planned, applied, text, inline]);
  expect(
    [...Object.values({ ...env, ...issued }), 'token-in-the-address'].filter((value) =>
      printed.includes(value),
    ),
  ).toEqual([]);
  const held = await new Api(stack.url, issued[`KEY_BOT_${mark('bot', 'agent', 'ada')}`]).call('notes__find');
  await new Api(stack.url, issued.KEY_LEAD).ok('POST', `/v1/calls/${held.id}/approve`, {});
  expect(await target.ended(held)).toMatchObject({ status: 'succeeded' });

  writeFileSync(join(root, 'git/skills/guide/stale.txt'), '');
  writeFileSync(join(root, 'git/skills/guide/.env'), '');
  const again = await exportTenant(connect(source), false);
  await expect(writeExport(file, again, { force: false, limits: LIMITS })).rejects.toThrow('add --force');
  await writeExport(file, again, { force: true, limits: LIMITS });
  expect(['stale.txt', '.env'].map((name) => existsSync(join(root, 'git/skills/guide', name)))).toEqual([
    false,
    true,
  ]);
}, 300_000);

test('every fault is named by its line, and nothing changes', async () => {
  const admin = await stack.tenant();
  const file = join(root, 'bad.yaml');
  writeFileSync(
    file,
    `keys:
  - { name: bot, role: agent, tool: [echo] }
secrets:
  - name: one
    value: { env: NOT_THERE }
  - name: two
    value: a-pasted-password
`,
  );
  expect(await cli(admin, ['apply', file])).toEqual({
    code: 1,
    stdout: '',
    stderr: `${file}:2: keys.0.tool: is not a known field
${file}:5: secrets.0.value: the variable NOT_THERE is not set
${file}:7: secrets.1.value: must be { env: NAME }, since a secret value does not belong in this file
Nothing was changed.
`,
  });

  mkdirSync(join(root, 'empty'));
  const deputy = await admin.withKey({ name: 'deputy', role: 'admin', maxTier: 'MONITORED' });
  const faults = await plan(
    connect(deputy),
    `keys:
  - { name: fine, role: agent }
  - { name: strong, role: agent, maxTier: PRIVILEGED }
  - { name: deputy, role: agent }
policy:
  rules:
    - tool: echo
      when: 'args.message =='
skills:
  - path: nowhere
  - path: empty
  - { name: unheard-of, marketplace: 1.0.0 }
  - { name: other, files: { SKILL.md: ${JSON.stringify(note('guide')['SKILL.md'])} } }
connectors:
  - { name: down, mcp: { url: { env: URL } } }
`,
    { env: { URL: 'http://127.0.0.1:1/private-path' } },
  ).catch((error) => error);
  expect(faults.issues.map(({ line }: any) => line)).toEqual([3, 4, 8, 10, 11, 12, 13, 15]);
  expect(faults.message).not.toContain('private-path');
  expect(await listKeys(admin)).toHaveLength(2);
});

test('changes are made in place: keys keep their values, and changed variables are noticed', async () => {
  const [admin, issuer, hook] = [await stack.tenant(), await startIssuer(), await startUpstream()];
  const client = connect(admin);
  const value = { env: 'VALUE' };
  const build = (tools: string[], types: string[], text: string) => ({
    keys: [{ name: 'bot', role: 'agent', maxTier: 'PRIVILEGED', tools }],
    skills: [{ files: note('guide', text) }],
    secrets: [{ name: 'token', value, hosts: ['a.test'] }],
    webhooks: [{ url: hook.url, types, headers: { 'X-Token': value }, secret: { env: 'SIGNING' } }],
    model: { provider: 'openai', model: 'm', baseUrl: hook.url, apiKey: value, predict: false },
    sso: { issuer: issuer.url, clientId: 'c', clientSecret: value, roles: {} },
  });
  const first = { VALUE: 'first-value', SIGNING: `whsec_${Buffer.alloc(24, 1).toString('base64')}` };
  const { saved } = await apply(client, build(['echo', 'agent_manager', 'calculate'], ['never'], 'Old.'), {
    env: first,
  });
  const bot = new Api(stack.url, saved[0]!.value);
  for (const tool of ['echo', 'calculate'])
    await admin.ended(await bot.call('agent_manager', { action: 'create', name: tool, tools: [tool] }));

  const [next, env] = [
    build(['echo'], ['audit.entry'], 'New.'),
    { VALUE: 'second-value', SIGNING: SIGNING_SECRET },
  ];
  expect((await apply(client, next, { env })).details).toEqual([
    ['its client secret changes'],
    ['tools: ["agent_manager","calculate","echo"] -> ["echo"]'],
    ['its value changes'],
    ['changed: SKILL.md'],
    ['its key changes'],
    ['types: ["never"] -> ["audit.entry"]', "a header's value changes", 'its signing secret changes'],
  ]);
  expect((await plan(client, next, { env })).changes).toEqual([]);
  expect((await bot.get('/v1/tools')).items.map(({ name }: any) => name)).toEqual(['echo']);
  const agents = (await admin.get('/v1/agents')).items;
  expect(Object.fromEntries(agents.map(({ name, endedAt }: any) => [name, endedAt !== null]))).toEqual({
    echo: false,
    calculate: true,
  });
  const [webhook] = (await admin.get('/v1/webhooks')).items;
  await admin.ok('POST', `/v1/webhooks/${webhook.id}/test`);
  const { headers, body } = hook.requests.at(-1)!;
  expect([headers['x-token'], webhook.nextSeq]).toEqual(['second-value', expect.any(Number)]);
  expect(new Webhook(SIGNING_SECRET).verify(body, headers as any)).toHaveProperty('type');

  await admin.ok('PUT', '/v1/secrets/token', { value: 'set-by-hand', hosts: ['a.test'] });
  expect(summarize((await plan(client, next, { env })).changes)).toEqual(['update secret token']);
  const deputy = await admin.withKey({ role: 'admin', tools: ['echo'] });
  expect((await deputy.send('PATCH', `/v1/keys/${deputy.keyId}`, { tools: ['*'] })).status).toBe(403);
  const expiresAt = new Date(Date.now() + 3_600_000).toISOString();
  const [brief, lasting] = [await admin.withKey({ role: 'admin', expiresAt }), await admin.withKey({})];
  expect((await brief.send('PATCH', `/v1/keys/${lasting.keyId}`, { maxTier: 'SAFE' })).status).toBe(403);
});

test('--prune removes only what apply made', async () => {
  const admin = await stack.tenant();
  const [client, env] = [connect(admin), { VALUE: 'a-value' }];
  await admin.install(note('by-hand'));
  await admin.withKey({ name: 'by-hand' });
  const names = ['by-hand', 'applied', 'made-again'];
  const rule = { tool: 'echo', effect: 'ask', approval: { from: ['key:lead'] } };
  const file = {
    policy: { rules: [rule] },
    skills: names.map((name) => ({ files: note(name, 'From the file.') })),
    keys: [
      { name: 'by-hand', role: 'agent', tools: ['echo'] },
      { name: 'lead', role: 'reviewer' },
    ],
    secrets: names.slice(1).map((name) => ({ name, value: { env: 'VALUE' } })),
    model: { provider: 'openai', model: 'm', baseUrl: 'http://127.0.0.1:1/' },
  };
  await apply(client, file, { env });
  await admin.ok('DELETE', '/v1/skills/made-again');
  await admin.install(note('made-again'));
  await admin.ok('DELETE', '/v1/secrets/made-again');
  await admin.ok('PUT', '/v1/secrets/made-again', { value: 'by hand' });

  const smaller = { policy: file.policy, keys: [{ name: 'lead', role: 'admin' }] };
  await expect(plan(client, smaller)).rejects.toThrow('With --prune, a new key replaces it');
  const removals = ['remove skill applied', 'remove secret applied', 'remove model', 'remove key lead'];
  expect((await apply(client, {})).changes).toEqual([]);
  expect(summarize((await plan(client, {})).kept)).toEqual(removals);
  expect((await apply(client, smaller, { prune: true })).changes).toEqual([
    'create key lead',
    'update policy',
    ...removals,
  ]);

  const keys = await listKeys(admin);
  expect(keys.map(({ name, role }: any) => `${name} ${role}`)).toEqual([
    'admin admin',
    'by-hand agent',
    'lead admin',
  ]);
  expect((await admin.get('/v1/policy')).rules[0].approval.from).toEqual([`key:${keys[2].id}`]);
  expect((await admin.get('/v1/skills')).items.filter(({ shared }: any) => !shared)).toHaveLength(2);
  expect((await admin.get('/v1/secrets')).items).toMatchObject([{ name: 'made-again' }]);
});

/** Loses the reply to its nth write, and sends nothing after that, as a killed process would. */
class DyingClient extends Skillyard {
  writesLeft = Infinity;

  override async fetch(method: string, path: string, options?: object) {
    const response = this.writesLeft > 0 && (await super.fetch(method, path, options));
    if (method !== 'GET' && !/\/(compare|check|test)$/.test(path)) this.writesLeft -= 1;
    if (!response || this.writesLeft <= 0) throw new SkillyardError(0, 'unreachable', 'Killed.');
    return response;
  }
}

test('an apply that is interrupted at any write is finished by the next, and can be pruned', async () => {
  const env = { VALUE: 'a-value' };
  const file = {
    keys: [{ name: 'lead', role: 'reviewer' }],
    policy: { rules: [{ tool: 'guide', effect: 'ask', approval: { from: ['key:lead'] } }] },
    secrets: [{ name: 'token', value: { env: 'VALUE' } }],
    skills: [{ files: note('guide'), enabled: false }],
    webhooks: [{ url: 'http://127.0.0.1:1/', types: ['never'] }],
  };
  const interruptAt = async (write: number) => {
    const [admin, saved] = [await stack.tenant(), [] as IssuedValue[]];
    const dying = Object.assign(new DyingClient({ url: admin.url, key: admin.key }), { writesLeft: write });
    const wasInterrupted = await apply(dying, file, { env }, saved).then(
      () => false,
      ({ code }) => code === 'unreachable',
    );
    const client = connect(admin);
    await apply(client, file, { env }, saved);
    expect((await plan(client, file, { env, prune: true })).changes).toEqual([]);
    const lead = await new Api(
      stack.url,
      saved.findLast(({ variable }) => variable === 'KEY_LEAD')!.value,
    ).get('/v1/me');
    expect((await admin.get('/v1/policy')).rules[0].approval.from).toEqual([`key:${lead.keyId}`]);
    const { changes } = await apply(client, {}, { prune: true });
    expect(changes).toEqual([
      'remove skill guide',
      'remove secret token',
      'remove webhook 127.0.0.1:1',
      'remove key lead',
    ]);
    expect(await listKeys(admin)).toHaveLength(1);
    return wasInterrupted;
  };
  const outcomes = await Promise.all(Array.from({ length: 12 }, (_, index) => interruptAt(index + 1)));
  expect(outcomes).toEqual([...Array(11).fill(true), false]);
}, 120_000);

test("P8: a skill's files never run without the switches that the file gives them", async () => {
  const admin = await stack.tenant();
  const market = uniqueName();
  await publish(admin, market, ['1.0.0']);
  await admin.install(note('old'));
  await admin.ok('PATCH', '/v1/skills/old', { repeatable: true });
  const seen = new Set<string>();
  const before = (await admin.get('/v1/skills/old')).digest;
  class WatchedClient extends Skillyard {
    override async fetch(method: string, path: string, options?: object) {
      const response = await super.fetch(method, path, options);
      for (const { name, digest, enabled, repeatable, shared } of (await admin.get('/v1/skills')).items)
        if (!shared && digest !== before) seen.add(`${name} ${enabled} ${repeatable}`);
      return response;
    }
  }
  await apply(new WatchedClient({ url: admin.url, key: admin.key }), {
    skills: [
      { files: note('new'), enabled: false, repeatable: true },
      { files: note('old', 'Changed.'), enabled: false },
      { name: market, marketplace: '1.0.0', enabled: false },
    ],
  });
  expect([...seen]).toEqual(['new false true', 'old false false', `${market} false false`]);
  expect((await admin.get('/v1/audit?action=skill.installed')).items[0].details).toMatchObject({
    name: market,
    enabled: false,
  });
});

test("a secret's value cannot be found by trying candidates", async () => {
  const admin = await stack.tenant();
  const body = { kind: 'secret', name: 'pin', digest: '0'.repeat(64) };
  const tryMany = () =>
    Promise.all(Array.from({ length: 100 }, () => admin.ok('POST', '/v1/applied/compare', body)));
  for (let round = 0; round < 10; round++) await tryMany();
  expect((await admin.send('POST', '/v1/applied/compare', body)).body.code).toBe('rate_limited');
}, 120_000);

const ignoreProgress = { save: async () => undefined, onChange: () => undefined };

test('keys and secrets are warned of against the skills that the file installs', async () => {
  const client = connect(await stack.tenant());
  const manifest = httpSkill('customers', 'http://127.0.0.1:1/', { auth: { type: 'bearer' } })[
    'manifest.json'
  ];
  const file = {
    skills: [{ files: { 'manifest.json': JSON.stringify(manifest) } }],
    keys: [
      { name: 'right', role: 'agent', tools: ['customers__*'] },
      { name: 'wrong', role: 'agent', tools: ['custoners__*'] },
    ],
    secrets: [{ name: 'custoners', value: { env: 'TOKEN' } }],
  };
  const options = { env: { TOKEN: 'a-token-value' } };
  const warnings = [/^key wrong: .*"custoners__\*"/, /^secret custoners: .*customers/].map((text) =>
    expect.stringMatching(text),
  );
  const first = await plan(client, file, options);
  expect(first.warnings).toEqual([]);
  expect(await first.apply(ignoreProgress)).toEqual(warnings);
  expect(await plan(client, file, options)).toMatchObject({ changes: [], warnings });
});

test('a document that export masked is refused, and one that only mentions the mask is not', async () => {
  const [source, target] = [await stack.tenant(), connect(await stack.tenant())];
  const document = (url: string) => ({
    openapi: '3.1.0',
    info: { title: 'Pets', description: 'Tokens show as [secret].' },
    servers: [{ url }],
    paths: { '/pets': { get: {} } },
  });
  await source.install({ 'api.json': document(`http://127.0.0.1:1/v3/${'a1'.repeat(16)}/x`) });
  const { content } = await exportTenant(connect(source), true);
  await expect(plan(target, { connectors: content.connectors })).rejects.toThrow(/json holds "\[secret\]"/);
  const files = { 'api.json': JSON.stringify(document('http://127.0.0.1:1/v3')) };
  expect((await plan(target, { connectors: [{ files }] })).changes).toHaveLength(1);
});

test("a new fromSeq moves an existing webhook's feed, once", async () => {
  const [client, hook] = [connect(await stack.tenant()), await startUpstream()];
  const file = (settings: object) => ({ webhooks: [{ url: hook.url, ...settings }] });
  const countSent = (seq: number) =>
    hook.requests.filter(({ headers }) => headers['webhook-id'] === `audit-${seq}`).length;
  await apply(client, file({ types: ['draft.created'] }));
  await until(async () => (await client.list('/v1/audit')).filter(({ seq }) => seq).length >= 2);
  await apply(client, file({ types: ['audit.entry'], fromSeq: 2 }));
  await until(() => countSent(2) > 0);
  expect(countSent(1)).toBe(0);
  const moved = file({ types: ['audit.entry'], fromSeq: 1 });
  expect((await apply(client, moved)).details).toEqual([['its audit feed moves to entry 1']]);
  await until(() => countSent(1) > 0);
  expect((await plan(client, moved)).changes).toEqual([]);
  await apply(client, {}, { prune: true });
  hook.close();
});

test("a webhook's misspelt type is warned of once by every plan and apply", async () => {
  const client = connect(await stack.tenant());
  const file = { webhooks: [{ url: (await startUpstream()).url, types: ['call.finshed'] }] };
  const warnings = [expect.stringMatching(/^webhook 127.*"call.finshed" matches no event type/)];
  for (const changes of [1, 0]) {
    const made = await plan(client, file);
    expect([made.changes.length, made.warnings]).toEqual([changes, warnings]);
    expect(await made.apply({ save: async () => undefined, onChange: () => undefined })).toEqual(warnings);
  }
});

test('a plan says when another client loses the stored client secret', async () => {
  const client = connect(await stack.tenant());
  const sso = { issuer: (await startIssuer()).url, clientId: 'c', roles: {} };
  await client.put('/v1/sso', { body: { ...sso, clientSecret: 'secret-of-the-client' } });
  expect(await plan(client, { sso })).toMatchObject({ changes: [], warnings: [] });
  expect(await plan(client, { sso: { ...sso, clientId: 'd' } })).toMatchObject({
    changes: [{ details: ['clientId: "c" -> "d"', 'its client secret is deleted'] }],
    warnings: [expect.stringContaining('give clientSecret')],
  });
});

test("P8: a model's key that is given again moves to the model's new host", async () => {
  const client = connect(await stack.tenant());
  const [options, apiKey] = [{ env: { KEY: 'model-key-123' } }, { env: 'KEY' }];
  const build = (baseUrl: string, more = {}) => ({
    model: { provider: 'openai', model: 'm', baseUrl, ...more },
  });
  await apply(client, build('https://a.test/v1', { apiKey }), options);
  await apply(client, build('https://b.test:8443/v1'));
  const file = build('https://b.test:8443/v1', { apiKey });
  expect((await apply(client, file, options)).details).toEqual([['its key moves to this host']]);
  expect(await client.list('/v1/secrets')).toMatchObject([{ hosts: ['b.test:8443'] }]);
  expect((await plan(client, file, options)).changes).toEqual([]);
});
