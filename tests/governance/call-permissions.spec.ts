import { expect, test } from '@jest/globals';
import { shell } from '../sandbox/drivers.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';

const stack = Stack.shared();

/** Speaks HTTP over a bare socket, so that nothing is swapped. */
const knock = (host: string) =>
  `(exec 3<>/dev/tcp/${host.replace(':', '/')} && printf "GET /$TOKEN HTTP/1.0\\r\\n\\r\\n" >&3 && head -c 12 <&3) 2>/dev/null; echo`;

test('a rule gives a command addresses and placeholders, and a rehearsal gets neither', async () => {
  const [admin, api, other] = await Promise.all([stack.tenant(), startUpstream(), startUpstream()]);
  const setRules = (...rules: object[]) => admin.send('PUT', '/v1/policy', { rules });
  await admin.ok('PUT', '/v1/secrets/TOKEN', { value: 'open-sesame', hosts: [api.host] });
  for (const address of ['db.test', 'db.test:70000', 'postgres://db.test:5432'])
    expect((await setRules({ tool: 'shell', tcp: [address] })).status).toBe(422);
  const grants = { tcp: [api.host], secrets: ['TOKEN', 'UNSET'] };
  const { body } = await setRules(
    { tool: 'shell', when: 'user == "ada"', effect: 'allow', ...grants },
    { tool: 'echo', ...grants },
    { tool: 'shell', effect: 'allow' },
  );
  expect(body.warnings).toEqual([
    expect.stringMatching(/"UNSET" matches no secret/),
    expect.stringMatching(/tcp has no effect/),
    expect.stringMatching(/secrets has no/),
  ]);
  const command = `${knock(api.host)}; ${knock(other.host)}; curl -s ${api.url}/$TOKEN`;

  const call = await shell(admin, command, { user: 'ada' });
  expect(call).toMatchObject({ decision: grants, hosts: [api.host] });
  expect(call.data.stdout).toBe('HTTP/1.1 200\n\n{"ok":true}');
  expect(call.output).toContain(JSON.stringify({ tool: 'shell', tcp: [api.host, other.host] }));
  expect(api.requests.map(({ url }) => url)).toEqual([
    expect.stringMatching(/^\/skillyardsecret/),
    '/open-sesame',
  ]);

  const rehearsed = await shell(admin, command, { user: 'ada', dryRun: true });
  expect(rehearsed.risk.rehearsal.hosts).toEqual([api.host, other.host]);
  expect((await shell(admin, command)).data.stdout).toBe('\n\n{"ok":true}');
  expect([api.requests.slice(2).map(({ url }) => url), other.requests]).toEqual([['/'], []]);
});

test("P6: the proxy's refusal does not quote the secret that it swapped in", async () => {
  const [admin, api] = await Promise.all([stack.tenant(), startUpstream()]);
  await admin.ok('PUT', '/v1/secrets/TOKEN', { value: 'open-sesame', hosts: [api.host] });
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'shell', effect: 'allow', secrets: ['TOKEN'] }] });
  // Reversed, so that the masking of the call's output cannot hide what the code saw.
  const command = `curl -s --request-target "http://ada:pass@${api.host}/?key=$TOKEN" ${api.url} | rev`;

  const seen = [...(await shell(admin, command)).data.stdout].reverse().join('');

  expect(seen.trim()).toBe('An address cannot hold a user or password. Send them in a header.');
  expect(api.requests).toEqual([]);
});

test('an approved call has only the grants that it was shown with and still has', async () => {
  const admin = await stack.tenant();
  const ask = (grants: object) =>
    admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'shell', effect: 'ask', ...grants }] });
  await ask({ tcp: ['a.test:1', 'b.test:1'], secrets: ['A', 'B'] });
  const [first, second] = [await shell(admin, 'true'), await shell(admin, 'true')];
  const approve = async ({ id }: { id: string }) =>
    (await admin.ok('POST', `/v1/calls/${id}/approve`, {})).decision;

  await ask({ tcp: ['b.test:1', 'c.test:1'], secrets: ['B', 'C'] });
  expect(await approve(first)).toMatchObject({ tcp: ['b.test:1'], secrets: ['B'] });
  await ask({});
  expect(await approve(second)).toMatchObject({ tcp: [], secrets: [] });
});

test("a skill's command has its placeholders and addresses, and must also pass as a call of shell", async () => {
  const [admin, api] = await Promise.all([stack.tenant(), startUpstream()]);
  const command = `curl -s -H "Authorization: Bearer $WEATHER_API_KEY" ${api.url}/now | jq .ok`;
  const skill = await admin.install({
    'SKILL.md': `---\nname: weather\n---\nSee https://docs.example.\n\n\`\`\`bash\nexport WEATHER_API_KEY=yours\n${command} > $FILE\n\`\`\``,
    'connector.json': { tcp: [api.host] },
  });
  expect(skill).toMatchObject({ secrets: [{ name: 'WEATHER_API_KEY', hosts: [api.host] }], tcp: [api.host] });
  await admin.ok('PUT', '/v1/secrets/WEATHER_API_KEY', { value: 'open-sesame' });
  const setRules = (...rules: object[]) => admin.ok('PUT', '/v1/policy', { rules });
  const run = async (text: string, caller = admin, options = {}) =>
    (await caller.send('POST', '/v1/calls', { tool: 'weather__run', args: { command: text }, ...options }))
      .body;

  expect((await run(command)).output).toBe('[exit 0]\ntrue\n');
  expect(api.requests[0]!.headers.authorization).toBe('Bearer open-sesame');
  expect(await run('bash', admin, { args: { command: 'bash', stdin: 'id' } })).toMatchObject({
    status: 422,
    error: expect.stringContaining('stdin'),
  });
  const limited = await admin.withKey({ maxTier: 'RESTRICTED', tools: ['weather__*'] });
  expect(await run('true', limited)).toMatchObject({ code: 'tool_not_allowed' });

  await setRules({ tool: 'weather__*', effect: 'allow' });
  await admin.ok('PUT', '/v1/files/kept.txt', 'kept');
  const held = await run('rm -rf /data/*');
  expect(held).toMatchObject({ status: 'awaiting_approval', risk: { level: 'high' } });
  const { deleted } = await until(async () => (await admin.get(`/v1/calls/${held.id}`)).risk.rehearsal);
  expect(deleted).toContainEqual(expect.objectContaining({ path: expect.stringContaining('kept.txt') }));

  await setRules({ tool: '*', effect: 'allow' });
  expect((await run(knock(api.host))).data.stdout).toBe('HTTP/1.1 200\n');
  for (const narrower of [{ hosts: ['docs.example'] }, { tcp: [] }])
    for (const tool of ['weather__*', 'shell']) {
      await setRules({ tool, ...narrower });
      expect((await run('true')).decision.tcp).toEqual([]);
    }
  await setRules(
    { tool: 'shell', when: 'args.command == "id"', effect: 'deny' },
    { tool: 'shell', perHour: 1 },
  );
  expect(await run('id')).toMatchObject({ code: 'policy_denied' });
  await shell(admin, 'true');
  expect(await run('true')).toMatchObject({ code: 'rate_limited' });
});
