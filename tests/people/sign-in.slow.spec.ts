import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from '@modelcontextprotocol/client';
import type { Page } from 'playwright-core';
import { Agent, fetch as fetchWith } from 'undici';
import { describeInChromium, press, see, useBrowser } from '../console/browser.js';
import { pythonWithPackages } from '../openapi/python.js';
import { Api } from '../support/api.js';
import { CLI, runCli } from '../support/cli.js';
import { installEffects } from '../support/counting-skill.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';
import { ROLES } from './issuer.js';
import { CLIENT, startProvider } from './provider.js';
import { startTlsProxy } from './tls-proxy.js';

const GROUPS = { dev: ['staff'], lead: ['approvers'], oncall: ['approvers', 'staff'], boss: ['admins'] };
const CLIENT_NAME = '<img src=x onerror=alert(1)> Editor';

let proxy: Awaited<ReturnType<typeof startTlsProxy>>;
let provider: Awaited<ReturnType<typeof startProvider>>;
let stack: Stack;
let admin: Api;
let certFile: string;

async function runAsAdmin(args: string[], input?: string) {
  const { code, stdout, stderr } = await runCli(
    args,
    { SKILLYARD_URL: stack.url, SKILLYARD_KEY: admin.key },
    input,
  );
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

// The install has one tenant and two gateways, behind a TLS proxy that alternates between them.
beforeAll(async () => {
  proxy = await startTlsProxy();
  certFile = join(mkdtempSync(join(JSON.parse(process.env.TEST_STORES!).folder, 'proxy')), 'cert.pem');
  writeFileSync(certFile, proxy.cert);
  const settings = {
    SKILLYARD_PUBLIC_URL: proxy.url,
    SKILLYARD_WORKER_LANES: 'in-process',
    NODE_EXTRA_CA_CERTS: certFile,
  };
  stack = await Stack.start(settings, { gateways: 2 });
  proxy.gateways.push(...stack.gateways.map(({ url }) => url));
  admin = await stack.tenant();
  provider = await startProvider(
    `${proxy.url}/sso/${(await admin.get('/v1/me')).tenant.slug}/callback`,
    GROUPS,
  );
  const roles = Object.entries(ROLES).map((pair) => `--role=${pair.join('=')}`);
  await runAsAdmin(
    ['sso', 'set', provider.url, '--client-id', CLIENT.clientId, '--secret', ...roles],
    CLIENT.clientSecret,
  );
}, 180_000);
afterAll(async () => {
  proxy.close();
  await stack.stop();
});

/** Set TEST_SCREENSHOTS to a folder to get pictures of the pages that need a person. */
async function capture(page: Page, name: string) {
  const { TEST_SCREENSHOTS: folder } = process.env;
  for (const width of folder ? [390, 1280] : []) {
    await page.setViewportSize({ width, height: 900 });
    await page.screenshot({ path: join(folder!, `${name}-${width}.png`), animations: 'disabled' });
  }
}

async function enterAccount(page: Page, account: string) {
  await page.getByLabel('Account').fill(account);
  await press(page, 'Continue');
}

async function signIn(page: Page, account: string, url = `${proxy.url}/console/`) {
  await page.goto(url);
  await press(page, 'Use single sign-on');
  await enterAccount(page, account);
}

/** Starts a program, and gives the first address that it prints and, later, all that it printed. */
async function start(program: string, args: string[], env: object) {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const ended = once(child, 'close').then(() => output);
  const link = await until(
    () => /^http\S+(?=\n)/m.exec(output)?.[0] ?? (child.exitCode === null ? '' : output),
  );
  return { link, ended };
}

/** The official client's side of OAuth, with nothing known but the server's URL. */
async function newMcpClient(page: Page, more: object = {}) {
  const callback = await startUpstream();
  const kept: Record<string, any> = {};
  const keep = (name: string) => (value: unknown) => void (kept[name] = value);
  const authProvider = {
    redirectUrl: `${callback.url}/back`,
    clientMetadata: { client_name: CLIENT_NAME, redirect_uris: [`${callback.url}/back`] },
    clientInformation: () => kept.client,
    saveClientInformation: keep('client'),
    tokens: () => kept.tokens,
    saveTokens: keep('tokens'),
    invalidateCredentials: () => void delete kept.tokens,
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep('verifier'),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep('discovery'),
    redirectToAuthorization: keep('authorizationUrl'),
    ...more,
  };
  const dispatcher = new Agent({ connect: { ca: proxy.cert } });
  const fetch: any = async (url: string, init: object) => {
    const { body, status, headers } = await fetchWith(url, { ...init, dispatcher });
    // The client knows only the built-in class.
    return new Response(body as any, { status, headers: [...headers] });
  };
  const open = () => new StreamableHTTPClientTransport(new URL(`${proxy.url}/mcp`), { authProvider, fetch });
  const [client, first] = [new Client({ name: 'test', version: '1' }), open()];
  await expect(client.connect(first)).rejects.toThrow(UnauthorizedError);
  async function allow() {
    await press(page, 'Allow');
    const { url } = await until(() => callback.requests[0]);
    await first.finishAuth(new URL(url, callback.url).searchParams);
    await client.connect(open());
  }
  return {
    client,
    kept,
    allow,
    authorizationUrl: String(kept.authorizationUrl),
    redirectUrl: authProvider.redirectUrl,
  };
}

describeInChromium('people, in a browser', () => {
  const { blank } = useBrowser();
  const newPage = () => blank({ ignoreHTTPSErrors: true });

  test('P10: a person connects an MCP client by URL, two others approve its call at once, and the audit names all three', async () => {
    const effects = await installEffects(admin);
    await admin.ok('PUT', '/v1/policy', readFileSync('examples/policies/two-person-writes.json'));
    const page = await newPage();
    const { client, kept, allow, authorizationUrl, redirectUrl } = await newMcpClient(page);
    await signIn(page, 'dev', authorizationUrl);
    for (const text of [CLIENT_NAME, redirectUrl]) await see(page, text);
    expect((await page.request.get(page.url())).headers()['content-security-policy']).toContain(
      "frame-ancestors 'none'",
    );
    await page.getByRole('combobox', { name: 'Tools' }).fill('effects__*');
    await page.keyboard.press('Enter');
    await capture(page, 'consent');
    await allow();
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('calculate');

    // The client renews a token that is refused.
    const { refresh_token } = Object.assign(kept.tokens, { access_token: 'expired' });
    const calling = client.callTool(
      { name: 'effects__now', arguments: { tag: 'once' } },
      { timeout: 200_000 },
    );
    const held = await until(async () => (await admin.get('/v1/calls?status=awaiting_approval')).items[0]);
    expect(kept.tokens.refresh_token).not.toBe(refresh_token);
    const approvers = await Promise.all(
      ['lead', 'oncall'].map(async (account) => {
        const own = await newPage();
        await signIn(own, account, `${proxy.url}/console/approvals`);
        await see(own, 'Needs 2 more approvals from group:approvers.');
        return own;
      }),
    );
    await capture(approvers[0]!, 'approvals');
    await Promise.all(approvers.map((own) => press(own, 'Approve')));
    expect(await admin.ended(held)).toMatchObject({ status: 'succeeded', user: 'dev@example.com' });
    await calling;
    await see(approvers[0]!, /Approved by oncall@example.com/);

    // Each approver has a gateway of their own here, so that the two writes do meet.
    const cookies = await Promise.all(
      approvers.map(async (own) =>
        (await own.context().cookies()).find(({ name }) => name.startsWith('skillyard_session'))!,
      ),
    );
    expect(cookies[0]).toMatchObject({ secure: true, httpOnly: true });
    const tags = ['a', 'b', 'c', 'd'];
    for (const tag of tags) {
      const call = await admin.call('effects__now', { tag });
      const approvals = stack.gateways.map(({ url }, index) => {
        const cookie = `skillyard_session_${new URL(url).port}=${cookies[index]!.value}`;
        return new Api(url).ok(
          'POST',
          `/v1/calls/${call.id}/approve`,
          {},
          { cookie, 'x-requested-with': 'test' },
        );
      });
      await Promise.all(approvals);
      expect((await admin.ended(call)).approval.decisions).toHaveLength(2);
    }
    expect(effects.tags()).toEqual(['once', ...tags]);

    const chain = (await admin.send('GET', '/v1/audit/export')).bytes.toString();
    const entries = chain
      .split('\n')
      .filter((line) => line.includes(held.id))
      .map((line) => JSON.parse(line));
    expect(
      entries
        .flatMap(({ action, details: { person } }) => (person ? `${action} ${person.email}` : []))
        .sort(),
    ).toEqual([
      'call.approved lead@example.com',
      'call.approved oncall@example.com',
      'call.held dev@example.com',
    ]);
    expect((await runCli(['audit', 'verify', '-'], {}, chain)).code).toBe(0);
    if (process.env.TEST_SCREENSHOTS) writeFileSync(join(process.env.TEST_SCREENSHOTS, 'audit.jsonl'), chain);

    const boss = await newPage();
    await signIn(boss, 'boss', `${proxy.url}/console/people`);
    await see(boss, provider.url);
    await capture(boss, 'people');
    await press(boss.getByRole('row', { name: 'dev@example.com' }), 'Disable');
    await press(boss.getByRole('dialog'), 'Disable');
    // As plain text it would also match a Disable button followed by the row of dev@example.com.
    await see(boss, /^Disabled$/);
    expect((await admin.get('/v1/keys')).items.at(-1).revokedAt).not.toBeNull();
    await until(() =>
      client.listTools().then(
        () => false,
        (error) => error instanceof UnauthorizedError,
      ),
    );
    await press(boss, 'Edit');
    await boss.getByLabel('Audience').fill('api');
    await capture(boss, 'provider');
    await press(boss, 'Save');
    await see(boss, 'Single sign-on is set.');
    expect(await admin.get('/v1/sso')).toMatchObject({
      audience: 'api',
      roles: ROLES,
      hasClientSecret: true,
    });
    await page.goto(`${proxy.url}/console/`);
    await page.getByRole('button', { name: 'Use single sign-on' }).waitFor();
    await capture(page, 'sign-in');
    await press(page, 'Use single sign-on');
    await see(page, 'An admin has disabled this person.');
    await boss.goto(`${proxy.url}/console/policy`);
    await see(boss, 'group:approvers');
    await capture(boss, 'policy');
  }, 300_000);

  test('the Python client registers, refreshes and revokes, and a client may be a metadata document', async () => {
    const page = await newPage();
    const python = pythonWithPackages('tests/people/requirements.txt');
    const { link, ended } = await start(python, ['tests/people/mcp_client.py', `${proxy.url}/mcp`], {
      SSL_CERT_FILE: certFile,
    });
    await signIn(page, 'boss', link);
    for (const name of ['calculate', 'fetch_ulr']) {
      await page.getByRole('combobox', { name: 'Tools' }).fill(name);
      await page.keyboard.press('Enter');
    }
    await press(page, 'Allow');
    await page.getByText(/"fetch_ulr" .*fetch_url/).waitFor();
    await page.getByRole('link', { name: 'Continue anyway' }).click();
    expect((await ended).trim().split('\n').slice(1)).toEqual([
      'refreshed True',
      '6 * 7 = 42',
      'revoked True',
    ]);
    const newestKey = async () => (await admin.get('/v1/keys')).items.at(-1);
    expect(await newestKey()).toMatchObject({
      name: 'oauth Python client',
      user: 'boss@example.com',
      revokedAt: expect.any(String),
    });

    const clientMetadataUrl = `${proxy.url}/client.json`;
    const document = {
      client_name: 'Documented',
      redirect_uris: ['http://127.0.0.1/back'],
      token_endpoint_auth_method: 'none',
    };
    proxy.documents.set('/client.json', { client_id: clientMetadataUrl, ...document });
    const { client, allow, authorizationUrl } = await newMcpClient(page, { clientMetadataUrl });
    await page.goto(authorizationUrl);
    await see(page, clientMetadataUrl);
    await allow();
    expect((await client.callTool({ name: 'datetime', arguments: {} })).isError).toBeFalsy();
    expect(await newestKey()).toMatchObject({ name: 'oauth Documented', clientId: clientMetadataUrl });
    await client.close();
  }, 300_000);

  test('skillyard login acts as the person, no code works twice, and sessions outlast the provider', async () => {
    const home = join(certFile, '../home');
    const env = { SKILLYARD_HOME: home, NODE_EXTRA_CA_CERTS: certFile };
    const logIn = () => start(process.execPath, [CLI, 'login', proxy.url], env);
    const [refused, stranger] = [await logIn(), await newPage()];
    await stranger.goto(refused.link);
    await enterAccount(stranger, 'stranger');
    expect(await refused.ended).toContain('Error: This person has no role here.');

    const [{ link, ended }, page] = [await logIn(), await newPage()];
    await page.goto(link);
    const attempt = (await page.context().cookies()).filter(({ name }) => name.startsWith('skillyard_sso'));
    const returning = page.waitForRequest(/\/callback\?/);
    await enterAccount(page, 'oncall');
    expect(await ended).toContain('as oncall@example.com (agent, reviewer)');
    expect(statSync(join(home, 'login.json')).mode & 0o777).toBe(0o600);
    const code = new URL(page.url()).searchParams.get('code');
    expect(
      (await new Api(stack.url).send('POST', '/v1/session/token', { code, verifier: 'other' })).status,
    ).toBe(401);
    const replay = async () => page.request.get((await returning).url(), { maxRedirects: 0 });
    expect((await replay()).status()).toBe(401);
    await page.context().addCookies(attempt);
    expect((await replay()).headers().location).toContain('invalid_grant');

    provider.close();
    const held = await admin.call('effects__now', { tag: 'from the CLI' });
    expect((await runCli(['approvals', '--mine'], env)).stdout).toContain(
      'Needs 2 more approvals from group:approvers.',
    );
    expect((await runCli(['approvals', 'approve', held.id], env)).stdout).toBe(
      'Approved by oncall@example.com.\nNeeds 1 more approval from group:approvers.\n',
    );
    const { token } = JSON.parse(readFileSync(join(home, 'login.json'), 'utf8'));
    expect((await runCli(['logout'], env)).stdout).toBe('Signed out.\n');
    await until(async () => (await new Api(stack.url, token).send('GET', '/v1/me')).status === 401);
    expect(await runAsAdmin(['audit', 'list', '--person', 'oncall@example.com'])).toMatch(
      /call.approved .* oncall@example.com\n/,
    );
    expect(await runAsAdmin(['people', 'disable', 'OnCall@example.com'])).toBe(
      'oncall@example.com is disabled.\n',
    );
  }, 300_000);
});
