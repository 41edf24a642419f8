import { expect, test } from '@jest/globals';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';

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
