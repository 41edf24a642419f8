import { expect, jest, test } from '@jest/globals';
import { addConnector, startMcpServer } from '../mcp/support.js';
import { checkVariableNames } from '#platform/config';
import { TIERS } from '#shared/contracts';
import { loadSkill } from '#shared/formats';
import { Skillyard } from '#shared/sdk';
import { runCli } from '../support/cli.js';
import { useScriptedModel } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = Stack.shared();
const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

test('P8: a policy rule that can have no effect is saved with a warning and the nearest names', async () => {
  const admin = await stack.tenant();
  const rules = [
    { tool: 'shel', effect: 'deny' },
    { tool: 'datetime, shell', effect: 'deny' },
    { tool: 'echo', when: 'has(args.mesage) && args.message != "args.quoted"', effect: 'deny' },
    { tool: 'calc*', effect: 'allow' },
    { tool: 'calculate', effect: 'deny' },
    { tool: '*', effect: 'ask' },
  ];
  const warnings = like(
    /^rules\[0\].tool: "shel" matches no installed tool.*The nearest are: shell,/,
    /^rules\[1\].tool: .*on its own. The nearest are: datetime, shell,/,
    /^rules\[2\].when: "mesage" .*The nearest are: message/,
    /^rules\[4\] is never reached.*rules\[3\]/,
  );
  expect(await admin.ok('POST', '/v1/policy/test', { rules })).toMatchObject({ warnings });
  expect(await admin.ok('PUT', '/v1/policy', { rules })).toMatchObject({ version: 1, warnings });
  expect(await admin.ok('PUT', '/v1/policy', await admin.get('/v1/policy'))).toMatchObject({
    rules,
    warnings,
  });
  const env = { SKILLYARD_URL: stack.url, SKILLYARD_KEY: admin.key };
  expect(await runCli(['policy', 'set', '-'], env, JSON.stringify({ rules }))).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Warning: rules[0].tool'),
  });
});

test('P8: so is a comparison with a value that a field never holds, and hosts on a tool that calls others', async () => {
  const admin = await stack.tenant();
  const check = async (...rules: object[]) => (await admin.ok('POST', '/v1/policy/test', { rules })).warnings;
  const when = (condition: string) => check({ tool: 'http_*', when: condition, effect: 'deny' });
  expect(
    await when(
      `tool.method == 'delete' || tool.tier in ['SAFE', 'restricted'] || tool.name=="http" || 'agnet' != key.role`,
    ),
  ).toEqual(
    like(
      /"delete" .*are: DELETE/,
      /"restricted" .*are: RESTRICTED/,
      /are: http_request/,
      /"agnet" .*are: agent/,
    ),
  );
  expect(
    await when(
      `tool.method == 'DEL' + 'ETE' || 'get' == tool.method.lowerAscii() || key.name == "key.role == 'x'" || key.role == 'admin'`,
    ),
  ).toEqual([]);
  expect(
    await check(
      { tool: 'run_code', hosts: [], tcp: ['db.test:5432'] },
      { tool: 'run_agent', hosts: ['a.test'] },
      { tool: '*', hosts: ['a.test'] },
    ),
  ).toEqual(like(/0\].hosts .*tools that they call/, /0\].tcp has no effect/, /1\].hosts has no effect/));
});

test('P8: so is a condition on a path or method that no call of its tools can have', async () => {
  const admin = await stack.tenant();
  const check = async (tool: string, when: string) =>
    (await admin.ok('POST', '/v1/policy/test', { rules: [{ tool, when, effect: 'deny' }] })).warnings;
  expect(
    await check('*_file', `path == '.env' || path.startsWith("reports/") || path in ['/data/a', 'b']`),
  ).toEqual(like(/"\.env" .*absolute/, /"b" .*absolute/, /"reports\/" .*absolute/));
  expect(await check('shell', `path == '/data/a'`)).toEqual(like(/path is null for/));
  expect(await check('echo', `tool.method == 'DELETE'`)).toEqual(like(/tool.method is null for/));
  expect(await check('*', `tool.method == 'DELETE' || path == '/data/a' || path == null`)).toEqual([]);
  expect(await check('*_file', `args.path == 'a' || path.endsWith('.env') || path.contains('b')`)).toEqual(
    [],
  );
  expect(await check('echo', `args.message.split(' ').exists(path, path == 'a')`)).toEqual([]);
});

test('P8: so is a misspelled field however it is read, and a text that an argument never holds', async () => {
  const admin = await stack.tenant();
  const properties = {
    env: { type: 'string', enum: ['prod', 'dev'] },
    force: { type: 'boolean' },
    note: { type: 'string' },
    owner: { type: 'object', properties: { name: { type: 'string' } } },
    labels: { type: 'object' },
    regions: { type: 'array' },
    size: { type: ['string', 'integer'] },
  };
  const server = await startMcpServer([{ name: 'deploy', inputSchema: { type: 'object', properties } }]);
  await addConnector(admin, 'ops', server);
  const check = async (when: string) =>
    (await admin.ok('POST', '/v1/policy/test', { rules: [{ tool: 'ops__*', when, effect: 'deny' }] }))
      .warnings;
  expect(
    await check(`'forse' in args || args.?evn.hasValue() || args["noet"] == 'a' || has(args.owner.nmae)`),
  ).toEqual(like(/"forse" .*are: force/, /"evn" /, /"noet" /, /"nmae" .*are: name/));
  expect(await check(`has(tool.readonly) || person != null && 'sre' in person.group`)).toEqual(
    like(/"readonly" .*are: readOnly/, /"group" .*are: groups/),
  );
  expect(await check(`args.env == 'Prod' || args['force'] == 'true' || tool.readOnly == 'false'`)).toEqual(
    like(/"Prod" .*are: prod/, /args.force is never text/, /tool.readOnly is never text/),
  );
  expect(await check(`args.note == 42 || args.env in [1, 2] || true != args.note || user == -7`)).toEqual(
    like(/args.note is always text.* 42\./, /args.env .* 1\./, /user .* -7\./, /args.note .* true\./),
  );
  expect(await check(`person.groups == 'sre' || person.email in ['a@x.test', 'Ada@x.test']`)).toEqual(
    like(/person.groups is never text/, /"Ada@x.test" .*lower case.*"ada@x.test"/),
  );
  expect(await check(`// Don't deploy these.\nhas(args.forse) || args.note == 'https://a'`)).toEqual(
    like(/"forse" /),
  );
  for (const when of [
    `// Was args.old.\nargs.regions == ['eu'] || person.groups != ['sre'] || 'sre' in person.groups`,
    `args.size == 5 || args.note.size() == 5 || 5 == args.note.size() || size(args.note) in [1] || args.labels.a1 == args.note`,
    `args.env in ['prod', 'dev'] && args.force == true && args.note == 'args.x' && args.owner.name.size() > 1`,
    `'team' in args.labels && args.labels.team == 'a' && 'a' + 'b' in args && args.env.upperAscii() == 'PROD'`,
    `args.note + ':' + args.env == 'app:prod'`,
    `args.labels.exists(key, key.size() > 1) || [args.owner].exists(person, person.name == 'a')`,
  ])
    expect(await check(when)).toEqual([]);
});

test('P8: so is a webhook, a key, a secret or a tenant that names nothing', async () => {
  const admin = await stack.tenant();
  const hook = { url: 'http://127.0.0.1:1/', types: ['call.finshed', 'draft.created'] };
  const ofHook = { warnings: like(/"call.finshed" matches no event type.*are: call.finished,/) };
  expect(await admin.ok('POST', '/v1/webhooks', hook)).toMatchObject(ofHook);
  expect((await admin.get('/v1/webhooks')).items).toMatchObject([ofHook]);

  const key = { name: 'k', role: 'agent', tools: ['echo', 'Calculat*', 'shell'] };
  expect((await admin.ok('POST', '/v1/keys', key)).warnings).toEqual(
    like(/are: calculate,/, /"shell" .*above this key's maxTier/),
  );

  const setSecret = async (name: string) =>
    (await admin.ok('PUT', `/v1/secrets/${name}`, { value: 'v', hosts: ['a.test'] })).warnings;
  expect([await setSecret('MAIL_ACOUNT'), await setSecret('FOR_LATER')]).toEqual([
    like(/are: MAIL_ACCOUNT/),
    [],
  ]);

  const settings = {
    privateHosts: [{ host: 'db.test', tools: ['webhook', 'model', 'http_*'] }],
    toolTiers: { ecco: 'RESTRICTED', echo: 'RESTRICTED' },
  };
  expect((await stack.operator.ok('PATCH', `/v1/tenants/${admin.tenantId}`, settings)).warnings).toEqual(
    like(/db.test: "webhook" .*are: webhooks,/, /^toolTiers: "ecco" .*are: echo,/),
  );
});

test('P8: so is a redaction path, a granted secret, a tier, a limit or a host that has no effect', async () => {
  const admin = await stack.tenant();
  const secret = await admin.ok('PUT', '/v1/secrets/DEPLOY_TOKEN', {
    value: 'v',
    hosts: ['a.test:0', 'a.test'],
  });
  expect(secret.warnings).toEqual(like(/^hosts: "a.test:0" has a port outside/));
  const hosts = [
    '10.0.0.0/33',
    'db:99999',
    '10.0.0.256',
    '10.0.0.0/8',
    'db:5432',
    '[::1]:80',
    '::1',
    '*.a.test',
    '*',
  ];
  const rules = [
    { tool: 'shell', secrets: ['DEPLOY_TOKEN', 'DEPLOY_TOKN'], hosts },
    { tool: 'python_*', tier: 'SAFE', perHour: 1_000_000 },
    { tool: '*', tier: 'CONTROLLED', perHour: 1_000_000 },
  ];
  const tiers = Object.fromEntries(TIERS.map((tier) => [tier, { perHour: 1 }]));
  const redact = { paths: ['args.mesage', 'args.message', 'args.*.a', 'data.anything', 'anything'] };
  expect((await admin.ok('PUT', '/v1/policy', { rules, tiers, redact })).warnings).toEqual(
    like(
      /^rules\[0\].secrets: "DEPLOY_TOKN" .*are: DEPLOY_TOKEN/,
      /^rules\[0\].hosts: "10.0.0.0\/33" is not an address range/,
      /^rules\[0\].hosts: "db:99999" has a port outside/,
      /^rules\[0\].hosts: "10.0.0.256" is not an address/,
      /^rules\[1\].tier has no effect/,
      /^rules\[1\].perHour has no effect/,
      /^rules\[2\].perHour has no effect/,
      /^redact.paths\[0\]: "mesage" .*are: message/,
    ),
  );
  const tightening = {
    rules: [{ tool: '*', tier: 'CONTROLLED', perHour: 1 }],
    redact: { paths: ['args.pasword'] },
  };
  expect((await admin.ok('PUT', '/v1/policy', tightening)).warnings).toEqual(
    like(/"pasword" matches no argument/),
  );
});

test("P8: so is a run's glob, a task's unused args, a sequence's step and an event filter", async () => {
  const admin = await stack.tenant();
  await useScriptedModel(admin, () => 'Done');
  const env = { SKILLYARD_URL: stack.url, SKILLYARD_KEY: admin.key };
  const run = await runCli(['--json', 'run', 'Go', '--tool', 'fetch_ulr', '--tool', 'echo'], env);
  expect(run.stderr).toContain('Warning: tools: "fetch_ulr"');
  expect(JSON.parse(run.stdout).data.warnings).toEqual(like(/"fetch_ulr" .*are: fetch_url/));

  const task = { kind: 'task', name: 't', at: 'in 2 hours', instruction: 'Go', args: { maxSteps: 1 } };
  expect((await admin.ok('POST', '/v1/schedules', task)).warnings).toEqual(like(/^args: .*no effect/));

  const steps = ['echo', 'calculat'].map((tool) => ({ tool, args: {} }));
  const files = { 'sequence.json': JSON.stringify({ name: 'two', description: 'd', steps }) };
  const warnings = like(/^Step 2 will fail: calculat .*are: calculate/);
  expect(await admin.install(files)).toMatchObject({ warnings });
  expect((await admin.get('/v1/skills')).items).toContainEqual(
    expect.objectContaining({ name: 'two', warnings }),
  );
  expect(await stack.operator.ok('POST', '/v1/skills/check', { files })).toMatchObject({ warnings });

  expect((await admin.get('/v1/events?type=call.finshed')).warnings).toEqual(like(/are: call.finished/));
  expect(await admin.get('/v1/events?type=call.finished')).not.toHaveProperty('warnings');

  const left = new AbortController();
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => left.abort());
  const stream = new Skillyard(admin).stream('/v1/events', {
    query: { type: 'call.finshed' },
    signal: left.signal,
  });
  await expect(stream.next()).rejects.toThrow('abort');
  expect(warn.mock.calls).toEqual([like(/are: call.finished/)]);
  warn.mockRestore();
});

test("P8: so is a connector's misplaced setting, a flow's branch and an unknown variable", () => {
  const load = (path: string, value: object) =>
    loadSkill(new Map([[path, Buffer.from(JSON.stringify(value))]])).skill.warnings;
  const url = 'https://a.test';
  expect(load('connector.json', { name: 'a', mcp: { url }, baseUrl: url, workspace: 'shared' })).toEqual(
    like(/baseUrl: .*no effect/, /workspace: .*no effect/),
  );
  expect(load('connector.json', { name: 'a', mcp: { command: 'a' }, workspace: 'shared' })).toEqual([]);

  const flows = [{ condition: 'ok' }, { then_endpoint_id: 'get' }, { condition: null }].map(
    (branch, index) => ({
      id: `f${index}`,
      steps: [{ endpoint_id: 'get', ...branch }],
    }),
  );
  expect(
    load('manifest.json', { skill_id: 'a', description: 'd', endpoints: [{ id: 'get', url }], flows }),
  ).toEqual(like(/f0 runs every step/, /f1 runs every step/));
  const crons = ['0 9 * * *', '0 17 * * *'].map((schedule) => ({
    id: 'daily',
    schedule,
    endpoint_id: 'get',
  }));
  expect(
    load('manifest.json', { skill_id: 'a', description: 'd', endpoints: [{ id: 'get', url }], crons }),
  ).toEqual(like(/Several crons have the id daily/));

  const taken = [
    { id: 'get', steps: [{ endpoint_id: 'get' }] },
    { id: 'empty', steps: [] },
  ];
  expect(
    load('manifest.json', { skill_id: 'a', description: 'd', endpoints: [{ id: 'get', url }], flows: taken }),
  ).toEqual(like(/flow get is left out: an endpoint/, /flow empty is left out: it has no steps/));

  const secrets = { TOKEN: ['a.test'], IN_PATH: ['a.test'] };
  const headers = { 'X-Key': '${TOKN}' };
  expect(load('connector.json', { name: 'a', mcp: { url: url + '/${IN_PATH}' }, headers, secrets })).toEqual(
    like(/\$\{TOKN\} names no secret.*TOKEN/, /secrets: TOKEN is never sent/),
  );
  const mcp = { command: 'a', args: ['${OWN}', '${ARG}'], env: { A: '${ENV}' }, secrets: { OWN: [] } };
  expect(load('connector.json', { name: 'a', mcp, secrets })).toEqual(
    like(/\{ARG\} names no/, /\{ENV\} names no/),
  );

  expect(checkVariableNames({ SKILLYARD_PROT: '1', SKILLYARD_MASTER_KEY_FILE: 'a', PROT: '1' })).toEqual(
    like(/"SKILLYARD_PROT" .*SKILLYARD_PORT/),
  );
});

test('P8: a cron that cannot run is warned of at install, and its schedule is stopped', async () => {
  const admin = await stack.tenant();
  const crons = [
    { id: 'never', schedule: '0 0 30 2 *', endpoint_id: 'get' },
    { id: 'bad', schedule: 'often', endpoint_id: 'get' },
    { id: 'misspelt', schedule: '0 0 1 1 *', endpoint_id: 'gte' },
    { id: 'good', schedule: '0 0 1 1 *', endpoint_id: 'get' },
  ];
  const endpoints = [{ id: 'get', url: 'http://127.0.0.1:1' }];
  const { warnings } = await admin.install({
    'manifest.json': { skill_id: 'a', description: 'd', endpoints, crons },
  });
  expect(warnings).toEqual(
    like(/cron never .*never comes/, /cron bad .*five-field/, /cron misspelt .*no endpoint or flow/),
  );
  const stopped = await until(async () =>
    (await admin.get('/v1/schedules?status=stopped')).items.find(({ name }: any) => name === 'a: never'),
  );
  expect(stopped.lastError).toContain('never comes');
});

test('a second `tenant allow` for a host adds to the first', async () => {
  const { tenantId } = await stack.tenant();
  const env = { SKILLYARD_URL: stack.url, SKILLYARD_OPERATOR_KEY: stack.operator.key };
  const allow = (glob: string) => runCli(['--json', 'tenant', 'allow', tenantId, 'db.test', glob], env);
  await allow('fetch_url');
  const { stdout, stderr } = await allow('crm__*');
  expect(JSON.parse(stdout).privateHosts).toEqual([{ host: 'db.test', tools: ['fetch_url', 'crm__*'] }]);
  expect(stderr).toContain('Warning: privateHosts, for db.test: "crm__*"');
});

test.each([
  ['0000-01-01T00:00:00Z', 422],
  ['0001-01-01T00:00:00+01:00', 422],
  ['9999-12-31T23:59:59-05:00', 422],
  ['0001-01-01T00:00:00Z', 200],
  ['9999-12-31T23:59:59.999Z', 200],
])('P8: the time %s gives %d wherever a time is taken', async (time, status) => {
  const admin = await stack.tenant();
  for (const path of ['/v1/calls', '/v1/audit', '/v1/audit/export.csv'])
    for (const field of ['since', 'until'])
      expect([
        path,
        field,
        (await admin.send('GET', `${path}?${field}=${encodeURIComponent(time)}`)).status,
      ]).toEqual([path, field, status]);
  const key = await admin.send('POST', '/v1/keys', { name: 'k', role: 'agent', expiresAt: time });
  expect(key.status).toBe(status === 200 && time.startsWith('9999') ? 201 : 422);
});
