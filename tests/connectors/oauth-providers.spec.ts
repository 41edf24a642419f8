import { expect, test } from '@jest/globals';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';

/** Installs a skill of that provider, and gives the consent page's address. Nothing visits it. */
async function startConnecting(authorizeUrl: string, server: { url: string; host: string }) {
  const admin = await Stack.shared().tenant();
  const auth = { type: 'oauth2', authorize_url: authorizeUrl, token_url: `${server.url}/token` };
  const endpoints = [{ id: 'get', url: `${server.url}/api` }];
  await admin.install({ 'manifest.json': { skill_id: 'app', description: 'An app', auth, endpoints } });
  await admin.ok('PUT', '/v1/secrets/app', { value: 'client:client-secret', hosts: [server.host] });
  const link = new URL((await admin.ok('POST', '/v1/oauth/connections/app', {})).url);
  const consent = new URL((await admin.send('GET', link.pathname)).headers.get('location')!);
  return { admin, parameters: Object.fromEntries(consent.searchParams) };
}

test.each([
  ['https://accounts.google.com/o/oauth2/v2/auth', ['offline', 'consent']],
  ['https://accounts.google.com/o/oauth2/auth?prompt=select_account', ['offline', 'select_account']],
  ['https://login.test/authorize', [undefined, undefined]],
])('%s is asked for %j', async (authorizeUrl, wanted) => {
  const { parameters } = await startConnecting(authorizeUrl, await startUpstream());
  expect([parameters.access_type, parameters.prompt]).toEqual(wanted);
});

test.each(['dropbox.com', 'www.dropbox.com'])('%s is asked for offline access', async (host) => {
  const { parameters } = await startConnecting(`https://${host}/oauth2/authorize`, await startUpstream());
  expect(parameters.token_access_type).toBe('offline');
});

test('a token that is too long to mask is not kept', async () => {
  const provider = await startUpstream(() => ({ access_token: '<'.repeat(70_000) }));
  const { admin, parameters } = await startConnecting(`${provider.url}/authorize`, provider);
  const reply = await admin.send('GET', `/oauth/callback?code=c&state=${parameters.state}`);
  expect(JSON.stringify(reply.body)).toContain('a token of over 65536 characters');
  await expect(admin.get('/v1/oauth/connections')).resolves.toMatchObject({ items: [] });
});

test('P5: an operation that asks for many credentials at once fails', async () => {
  const admin = await Stack.shared().tenant();
  const server = await startUpstream();
  const names = Array.from({ length: 21 }, (_, n) => `${'k'.repeat(60)}${n}`);
  const forEach = (value: unknown) => Object.fromEntries(names.map((name) => [name, value]));
  await admin.install({
    'openapi.json': {
      openapi: '3.0.0',
      info: { title: 'many' },
      servers: [{ url: server.url }],
      components: { securitySchemes: forEach({ type: 'http', scheme: 'bearer' }) },
      paths: { '/': { get: { operationId: 'get', security: [forEach([])] } } },
    },
  });
  await admin.ok('PUT', `/v1/secrets/many.${'k'.repeat(60)}`, {
    value: 'a-token-0123',
    hosts: [server.host],
  });
  expect((await admin.call('many__get')).error.message).toContain('20 credentials at most');
});

test("Slack's user token is used and renewed, and a dead refresh token asks for a new connection", async () => {
  const replies = [
    { ok: true, authed_user: { id: 'U1', access_token: 'user-token-1', refresh_token: 'refresh-1' } },
    { ok: true, access_token: 'user-token-2', refresh_token: 'refresh-2' },
    { ok: false, error: 'invalid_refresh_token' },
  ];
  let accepted = 'user-token-1';
  const slack = await startUpstream(({ url, headers }, response) => {
    if (url === '/token') return replies.shift();
    return headers.authorization === `Bearer ${accepted}` ? { ok: true } : response.writeHead(401).end();
  });
  const { admin, parameters } = await startConnecting(`${slack.url}/authorize?user_scope=search:read`, slack);
  expect(parameters.user_scope).toBe('search:read');
  await admin.get(`/oauth/callback?code=c&state=${parameters.state}`);
  expect((await admin.call('app__get')).status).toBe('succeeded');
  accepted = 'user-token-2';
  expect((await admin.call('app__get')).status).toBe('succeeded');
  accepted = 'none';
  expect((await admin.call('app__get')).error.code).toBe('not_connected');
});

test('P5: connections are listed whole across batches, without those that have no tokens', async () => {
  const admin = await Stack.shared().tenant();
  await Stack.shared().sql(
    `INSERT INTO oauth_connections (tenant_id, name, end_user, sealed, revision, updated_at)
     SELECT $1, 'app', n, CASE WHEN n > 1000 THEN 'x'::bytea END, gen_random_uuid(), now() FROM generate_series(1000, 2100) n`,
    [admin.tenantId],
  );
  const { items, nextCursor } = await admin.get('/v1/oauth/connections');
  expect(items.map(({ user }: any) => user)).toEqual(
    Array.from({ length: 1100 }, (_, n) => String(1001 + n)),
  );
  expect(nextCursor).toBeNull();
  const own = await (await admin.withKey({ role: 'admin', user: '1500' })).get('/v1/oauth/connections');
  expect(own.items).toEqual([{ name: 'app', user: '1500', updatedAt: expect.any(String) }]);
});
