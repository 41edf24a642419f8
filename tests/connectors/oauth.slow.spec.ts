import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { addConnector, startMcpServer } from '../mcp/support.js';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';
import { CLIENT, startOAuthServer } from './oauth-server.js';

let stack: Stack;
let provider: Awaited<ReturnType<typeof startOAuthServer>>;
let admin: Api;

beforeAll(async () => {
  stack = await Stack.start({}, { workers: 0 });
  provider = await startOAuthServer(`${stack.url}/oauth/callback`);
  await Promise.all([1, 2].map(() => stack.addWorker({ SKILLYARD_PUBLIC_URL: stack.url })));
});
afterAll(async () => {
  provider.close();
  await stack.stop();
});

beforeEach(async () => {
  Object.assign(provider, { grants: [], tokenSeconds: 3600 });
  admin = await stack.tenant();
  const auth = {
    type: 'oauth2',
    authorize_url: `${provider.url}/auth`,
    token_url: `${provider.url}/token`,
    scopes: ['openid', 'notes'],
  };
  const endpoints = [{ id: 'who', url: `${provider.url}/api`, description: 'Says who is signed in' }];
  await admin.install({ 'manifest.json': { skill_id: 'notes', description: 'Notes', auth, endpoints } });
  await admin.ok('PUT', '/v1/secrets/notes', { value: CLIENT });
});

const who = (user?: string) => admin.call('notes__who', {}, { user });
const connect = async (account: string, user?: string) =>
  provider.visit((await admin.ok('POST', '/v1/oauth/connections/notes', { user })).url, account);
const linkIn = ({ error }: any) => /http\S+/.exec(error.message)![0];

test("a call with no connection fails with a link, which connects that user's account once", async () => {
  const [failed, again] = [await who('ana'), await who('ana')];
  expect(failed).toMatchObject({ status: 'failed', error: { code: 'not_connected' } });
  const page = await provider.visit(linkIn(failed), 'ana@notes');
  expect(page).toMatchObject({ status: 200, text: expect.stringContaining('connected for ana') });

  expect((await who('ana')).data).toEqual({ account: 'ana@notes', token: '[secret]' });
  expect((await who('bo')).error.code).toBe('not_connected');
  for (const used of [page.url, linkIn(again)])
    expect((await provider.visit(used, 'intruder')).status).toBe(404);
  expect(
    JSON.stringify([stack.logs(), await stack.sql("SELECT encode(sealed, 'escape') FROM oauth_connections")]),
  ).not.toContain(provider.tokens.at(-1));
});

test("only an admin's call gets a link for the whole tenant, and a link ends with its key", async () => {
  const agent = await admin.withKey({});
  const { error } = await agent.call('notes__who');
  expect(error.message).toContain(`${stack.url}/console/connections or with "skillyard oauth connect notes"`);
  expect(error.message).not.toContain('/oauth/connect/');
  const link = linkIn(await agent.call('notes__who', {}, { user: 'ana' }));
  expect((await fetch(link, { redirect: 'manual' })).status).toBe(302);
  await admin.ok('DELETE', `/v1/keys/${agent.keyId}`);
  expect((await provider.visit(link, 'intruder')).status).toBe(404);
  expect((await provider.visit(linkIn(await who()), 'team')).text).toContain('the whole team');
});

test.each([{}, { token_type: 'bot', scope: ['a', 'b'], refresh_token: null, expires_in: null }])(
  'a token that comes with %j is used',
  async (fields) => {
    const loose = await startUpstream(() => ({ access_token: 'loose-token', ...fields }));
    const auth = { type: 'oauth2', token_url: `${loose.url}/token` };
    const endpoints = [{ id: 'get', url: loose.url }];
    await admin.install({ 'manifest.json': { skill_id: 'loose', description: 'Loose', auth, endpoints } });
    await admin.ok('PUT', '/v1/secrets/loose', { value: CLIENT });
    expect((await admin.call('loose__get')).error).toBeNull();
    expect(loose.requests.at(-1)!.headers.authorization).toBe('Bearer loose-token');
  },
);

test("a user's own connection wins over the tenant's, and admins list and remove them", async () => {
  const cli = async (...args: string[]) =>
    (await runCli(['oauth', ...args], { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key })).stdout;
  await provider.visit((await cli('connect', 'notes')).trim(), 'team');
  await connect('ana@notes', 'ana');
  expect([(await who('ana')).data.account, (await who('bo')).data.account]).toEqual(['ana@notes', 'team']);
  expect((await admin.get('/v1/oauth/providers')).items).toMatchObject([
    { name: 'notes', grant: 'authorization_code', hasClient: true },
  ]);
  expect(await cli('list')).toMatch(/notes +\(all\).*\nnotes +ana/);
  expect((await (await stack.tenant()).send('DELETE', '/v1/oauth/connections/notes')).status).toBe(404);
  await cli('remove', 'notes');
  expect((await who('bo')).error.code).toBe('not_connected');
});

test("a user's own secret does not use the tenant's connection", async () => {
  await connect('team');
  await admin.ok('PUT', '/v1/secrets/notes', { value: CLIENT, user: 'ana' });
  expect((await who('ana')).error.code).toBe('not_connected');
  expect((await who('bo')).data.account).toBe('team');
});

test('20 calls on 2 workers refresh an expired token once, and the new refresh token is kept', async () => {
  provider.tokenSeconds = 1;
  await connect('team');
  provider.tokenSeconds = 3600;
  const expiry = Date.now() + 1000;
  await until(() => Date.now() > expiry);

  const calls = await Promise.all(Array.from({ length: 20 }, () => who()));
  expect(calls.map(({ status }) => status)).toEqual(Array(20).fill('succeeded'));
  expect(provider.grants).toEqual(['authorization_code', 'refresh_token']);

  await provider.revoke('token');
  expect((await who()).status).toBe('succeeded');
  expect(provider.grants).toHaveLength(3);
});

test("a withdrawn grant asks to connect again, and does not fall back to the tenant's account", async () => {
  await connect('team');
  await connect('ana@notes', 'ana');
  await provider.revoke('grant');
  expect([(await who('ana')).error.code, (await who('ana')).error.code]).toEqual([
    'not_connected',
    'not_connected',
  ]);
  expect((await admin.get('/v1/oauth/connections')).items).toMatchObject([{ user: null }]);
});

test('client credentials need no person, and the client goes only to its bound hosts', async () => {
  const document = {
    openapi: '3.1.0',
    info: { title: 'robot' },
    servers: [{ url: provider.url }],
    paths: { '/api': { get: { security: [{ oauth: ['notes'] }] } } },
    components: {
      securitySchemes: { oauth: { type: 'oauth2', flows: { clientCredentials: { tokenUrl: '/token' } } } },
    },
  };
  await admin.install({ 'openapi.json': document });
  await admin.ok('PUT', '/v1/secrets/robot', { value: 'yard:wrong-password' });
  expect((await admin.call('robot__get_api')).error.message).toContain('invalid_client');
  await admin.ok('PUT', '/v1/secrets/robot', { value: CLIENT });
  const calls = await Promise.all([1, 2, 3, 4].map(() => admin.call('robot__get_api')));
  expect(calls.map(({ data }) => data.account)).toEqual(Array(4).fill('machine'));
  expect(provider.grants).toEqual(['client_credentials']);

  document.components.securitySchemes.oauth.flows.clientCredentials.tokenUrl = `${stack.url}/token`;
  await admin.install({ 'openapi.json': document });
  expect((await admin.call('robot__get_api')).error.code).toBe('secret_not_bound');
});

test('an MCP server behind OAuth installs once its link has been opened', async () => {
  const server = await startMcpServer([{ name: 'ping' }], (token) => provider.tokens.includes(token!));
  const auth = {
    type: 'oauth2',
    authorizeUrl: `${provider.url}/auth`,
    tokenUrl: `${provider.url}/token`,
    scopes: ['notes'],
  };
  await admin.ok('PUT', '/v1/secrets/up', {
    value: CLIENT,
    hosts: [server.host, new URL(provider.url).host],
  });
  const { body } = await admin.send('POST', '/v1/skills', {
    files: { 'connector.json': JSON.stringify({ name: 'up', mcp: { url: server.url }, auth }) },
  });
  expect(body.code).toBe('not_connected');
  await provider.visit(body.connectUrl, 'team');
  await addConnector(admin, 'up', server, { auth });
  expect((await admin.call('up__ping')).status).toBe('succeeded');
  server.close();
});

test("an MCP server's provider is discovered, and a client registered there once", async () => {
  const server = await startMcpServer([{ name: 'ping' }], (token) => provider.tokens.includes(token!));
  const files = { 'connector.json': JSON.stringify({ name: 'found', mcp: { url: server.url } }) };
  const install = async () => (await admin.send('POST', '/v1/skills', { files })).body;
  expect((await install()).error).toContain('needs credentials');
  Object.assign(server, { issuer: provider.url, resource: 'http://127.0.0.1:1/other' });
  expect((await install()).error).toContain('for another server');

  server.resource = undefined;
  const { code, connectUrl } = await install();
  expect(code).toBe('not_connected');
  const state = connectUrl.split('/').at(-1);
  const mixedUp = await admin.send('GET', `/oauth/callback?code=c&state=${state}&iss=http://127.0.0.1:1`);
  expect(mixedUp.body.error).toContain('another provider');
  expect((await provider.visit(connectUrl, 'team')).text).toContain('found.oauth is connected');

  expect((await install()).tools).toMatchObject([{ name: 'found__ping' }]);
  expect((await admin.call('found__ping')).status).toBe('succeeded');
  expect((await admin.get('/v1/oauth/providers')).items).toContainEqual(
    expect.objectContaining({ name: 'found.oauth', hasClient: true }),
  );
  const document = await admin.get('/oauth/client.json');
  expect(document).toMatchObject({
    client_id: `${stack.url}/oauth/client.json`,
    redirect_uris: [`${stack.url}/oauth/callback`],
  });
  server.close();
});
