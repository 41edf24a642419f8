import { expect, test } from '@jest/globals';
import { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startIssuer } from './issuer.js';
import { OAuthClient } from './oauth-client.js';

const stack = Stack.shared();
const nobody = new Api(stack.url);

async function listTools({ access_token }: { access_token: string }) {
  const accept = 'application/json, text/event-stream';
  const message = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
  const { status, bytes } = await new Api(stack.url, access_token).send('POST', '/mcp', message, { accept });
  return status === 200
    ? JSON.parse(/\{.*\}/.exec(bytes.toString())![0]).result.tools.map(({ name }: any) => name)
    : status;
}

test('P5: an address with an over-long host is refused unparsed', async () => {
  const address = `https://${'a'.repeat(2000)}/`;
  const post = async (path: string, type: string, body: string) =>
    (
      await fetch(`${stack.url}/oauth/${path}`, { method: 'POST', headers: { 'content-type': type }, body })
    ).text();
  const replies = [
    await post(
      'token',
      'application/x-www-form-urlencoded',
      `grant_type=refresh_token&refresh_token=a&client_id=${address}`,
    ),
    await post('register', 'application/json', JSON.stringify({ redirect_uris: [address] })),
  ];
  for (const reply of replies) expect(reply).toContain('too long a host');
  for (const name of ['redirect_uri', 'resource'])
    expect(await (await fetch(`${stack.url}/oauth/authorize?${name}=${address}`)).text()).toContain(
      `${name} must have a host`,
    );
});

test('a grant is an agent key whose tokens open /mcp alone, and ends when revoked in any way', async () => {
  const challenge = (await nobody.send('POST', '/mcp', {})).headers.get('www-authenticate')!;
  const resource = await nobody.get(new URL(/resource_metadata="(.+?)"/.exec(challenge)![1]!).pathname);
  expect(resource).toMatchObject({ resource: `${stack.url}/mcp`, authorization_servers: [stack.url] });

  const [admin, client] = [await stack.tenant(), new OAuthClient(stack.url)];
  const first = await client.connect(admin, { tools: ['calc*'], maxTier: 'SAFE' });
  const tools = await listTools(first);
  expect([tools.includes('calculate'), tools.includes('echo')]).toEqual([true, false]);
  expect((await new Api(stack.url, first.access_token).send('GET', '/v1/me')).status).toBe(401);
  expect(await listTools({ access_token: first.refresh_token })).toBe(401);
  const newestKey = async () => (await admin.get('/v1/keys')).items.at(-1);
  expect(await newestKey()).toMatchObject({
    name: 'oauth By hand',
    role: 'agent',
    clientId: client.id,
    maxTier: 'SAFE',
  });
  const stored =
    JSON.stringify(await stack.sql('TABLE oauth_records')) +
    JSON.stringify(await stack.sql('TABLE sign_ins'));
  expect([stored.includes(first.access_token), stored.includes(first.refresh_token)]).toEqual([false, false]);

  const second = await client.refresh(first);
  expect(await listTools(second)).toEqual(tools);
  const expectEnded = async (tokens: any) => {
    expect((await newestKey()).revokedAt).not.toBeNull();
    expect([await listTools(tokens), (await client.refresh(tokens)).error]).toEqual([401, 'invalid_grant']);
  };
  expect((await client.refresh(first)).error).toBe('invalid_grant');
  await expectEnded(second);
  expect((await admin.get('/v1/audit?action=key.revoked')).items[0].details.cause).toContain('used twice');

  const raced = await client.connect(admin);
  await Promise.all([client.refresh(raced), client.refresh(raced)]);
  await expectEnded(raced);
  for (const kind of ['access_token', 'refresh_token']) {
    const tokens = await client.connect(admin);
    expect(await client.post('revoke', { token: tokens[kind] })).toBe(200);
    await expectEnded(tokens);
  }
  const code = (await client.consent(admin)).get('code')!;
  expect((await client.redeem(code, 'x'.repeat(43))).error).toBe('invalid_grant');
  const redeemed = await client.redeem(code);
  expect((await client.redeem(code)).error).toBe('invalid_grant');
  await expectEnded(redeemed);
  const last = await client.connect(admin);
  await admin.ok('DELETE', `/v1/keys/${(await newestKey()).id}`);
  await expectEnded(last);
});

test('consent needs PKCE, our resource, the browser that began it, and someone who may give it', async () => {
  const [admin, client] = [await stack.tenant(), new OAuthClient(stack.url)];
  await client.register({ scope: 'of its own', redirect_uris: ['http://127.0.0.1/back', 'editor://back'] });
  const error = async (parameters: Record<string, string>) =>
    (await client.authorize(parameters))?.searchParams.get('error');
  expect(await error({ code_challenge: '', code_challenge_method: '' })).toBe('invalid_request');
  expect(await error({ code_challenge_method: 'plain' })).toBe('invalid_request');
  expect(await error({ resource: 'https://another.example/mcp' })).toBe('invalid_target');
  expect(await client.authorize({ redirect_uri: 'https://another.example/' })).toBeNull();
  expect(await client.authorize({ client_id: 'https://127.0.0.2:1/client.json' })).toBeNull();
  expect((await client.consent(admin, { allow: false })).get('error')).toBe('access_denied');
  const alias = { resource: `${stack.url.replace('127.0.0.1', 'localhost')}/mcp` };
  expect((await client.consent(admin, {}, alias)).has('code')).toBe(true);

  const request = (await client.authorize())!.searchParams.get('request');
  const give = async (who: Api, choice = {}, cookie = client.cookie) =>
    (await who.send('POST', '/v1/consent', { request, allow: true, ...choice }, { cookie })).status;
  expect(await give(admin, {}, '')).toBe(404);
  expect(await give(await admin.withKey({}))).toBe(403);
  expect(await give(await admin.withKey({ role: 'admin', maxTier: 'SAFE' }), { maxTier: 'RESTRICTED' })).toBe(
    403,
  );
  const { person } = await (await startIssuer()).connect(stack, admin);
  expect([await give(admin), await give(await person('boss', ['admins']))]).toEqual([403, 403]);
});

test('registration is checked and limited, and what nobody consents to expires', async () => {
  const client = new OAuthClient(stack.url);
  for (const uri of ['javascript:alert(1)', 'http://plain.example/back'])
    expect((await client.register({ redirect_uris: [uri] })).status).toBe(400);
  const replies = await Promise.all(Array.from({ length: 59 }, () => client.register()));
  const refused = replies.filter(({ status }) => status !== 201);
  expect(refused.map(({ status, headers }) => [status, headers.has('retry-after')])).toEqual([[429, true]]);
  expect((await new OAuthClient(stack.url).register()).status).toBe(201);

  await client.connect(await stack.tenant());
  const select = `SELECT expires_at > now() + interval '2 days' AS lasts FROM oauth_records
    WHERE id_hash = encode(sha256($1::text::bytea), 'hex')`;
  const unused = replies.find(({ body }) => body.client_id && body.client_id !== client.id)!.body.client_id;
  expect([await stack.sql(select, [client.id]), await stack.sql(select, [unused])]).toEqual([
    [{ lasts: true }],
    [{ lasts: false }],
  ]);
  await stack.sql(
    `UPDATE oauth_records SET expires_at = now() WHERE id_hash = encode(sha256($1::text::bytea), 'hex')`,
    [unused],
  );
  expect(await client.authorize({ client_id: unused })).toBeNull();
  await until(async () => (await stack.sql(select, [unused])).length === 0);
});

test('consent warns of tools that match nothing', async () => {
  const [admin, client] = [await stack.tenant(), new OAuthClient(stack.url)];
  await client.register();
  const request = (await client.authorize())!.searchParams.get('request');
  const body = { request, allow: true, tools: ['echo', 'calculat'] };
  const { warnings } = await admin.ok('POST', '/v1/consent', body, { cookie: client.cookie });
  expect(warnings).toEqual([expect.stringMatching(/"calculat" .*are: calculate/)]);
});

test('P5: a slash at the end of the path does not escape the limit on authorizations', async () => {
  const headers = { 'x-forwarded-for': 'slash' };
  const ask = async () => {
    const response = await fetch(`${stack.url}/oauth/authorize/`, { headers });
    await response.body?.cancel();
    return response.status;
  };
  const statuses = [];
  for (let round = 0; round < 61; round++)
    statuses.push(...(await Promise.all(Array.from({ length: 10 }, ask))));
  expect(statuses.filter((status) => status === 429)).toHaveLength(10);
});
