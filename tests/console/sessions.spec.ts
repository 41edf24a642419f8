import { expect, test } from '@jest/globals';
import { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';

const stack = Stack.shared();
const browser = new Api(stack.url);
const FROM_CONSOLE = { 'x-requested-with': 'console' };

const readCookie = ({ headers }: { headers: Headers }) => headers.get('set-cookie')!.split(';')[0]!;
const signIn = async (api: Api) => readCookie(await api.send('POST', '/v1/session'));
const statusWith = async (cookie: string, path = '/v1/me') =>
  (await browser.send('GET', path, undefined, { cookie })).status;
const redeem = (url: string, headers: Record<string, string> = FROM_CONSOLE) =>
  browser.send('POST', '/v1/session/redeem', { token: url.trim().split('#link=')[1] }, headers);

test('the cookie is hidden from scripts, is stored as a hash, and is Secure behind TLS', async () => {
  const admin = await stack.tenant();
  const reply = await admin.send('POST', '/v1/session');
  expect(reply.headers.get('set-cookie')).toMatch(/; HttpOnly; SameSite=Strict$/);
  expect(JSON.stringify(await stack.sql('SELECT * FROM sign_ins'))).not.toContain(
    readCookie(reply).split('=')[1],
  );
  const proxied = await admin.send('POST', '/v1/session', undefined, { origin: 'https://skills.example' });
  expect(proxied.headers.get('set-cookie')).toContain('; Secure');
});

test('a session changes nothing for a request that another page could have made', async () => {
  const admin = await stack.tenant();
  const cookie = await signIn(admin);
  const call = async (headers: Record<string, string>) =>
    (await browser.send('POST', '/v1/calls', '{"tool": "datetime"}', { cookie, ...headers })).status;
  expect(await call({ 'content-type': 'text/plain' })).toBe(403);
  expect(await call({ 'content-type': 'application/json' })).toBe(403);
  expect(await call({ ...FROM_CONSOLE, 'sec-fetch-site': 'same-site' })).toBe(403);
  expect((await admin.get('/v1/calls')).items).toEqual([]);
  expect(await call(FROM_CONSOLE)).toBe(200);

  const preflight = await browser.send('OPTIONS', '/v1/calls', undefined, {
    origin: 'http://127.0.0.1:1',
    'access-control-request-method': 'POST',
  });
  expect(preflight.headers.has('access-control-allow-origin')).toBe(false);
});

test('a session ends on sign-out, in time, or with its key, and cannot renew itself', async () => {
  const admin = await stack.tenant();
  const reviewer = await admin.withKey({ role: 'reviewer' });
  const [left, revoked, expired] = [await signIn(reviewer), await signIn(reviewer), await signIn(admin)];
  expect([await statusWith(left), await statusWith(left, '/v1/keys')]).toEqual([200, 403]);
  for (const path of ['/v1/session', '/v1/session/links']) {
    expect((await browser.send('POST', path, {}, { cookie: left, ...FROM_CONSOLE })).status).toBe(401);
  }
  await browser.ok('DELETE', '/v1/session', undefined, { cookie: left, ...FROM_CONSOLE });
  expect([await statusWith(left), await statusWith(revoked)]).toEqual([401, 200]);
  await admin.ok('DELETE', `/v1/keys/${reviewer.keyId}`);
  expect([await statusWith(revoked), await statusWith(expired)]).toEqual([401, 200]);
  await stack.sql(`UPDATE sign_ins SET expires_at = now() - interval '1 s' WHERE tenant_id = $1`, [
    admin.tenantId,
  ]);
  expect(await statusWith(expired)).toBe(401);
});

test('skillyard console prints a link that holds no key and works once', async () => {
  const admin = await stack.tenant();
  const { stdout: url } = await runCli(['console'], { SKILLYARD_URL: stack.url, SKILLYARD_KEY: admin.key });
  expect(url).not.toContain(admin.key);
  const name = (await signIn(admin)).split('=')[0];
  expect(await statusWith(`${name}=${url.trim().split('#link=')[1]}`)).toBe(401);
  expect((await redeem(url, {})).status).toBe(403);
  const replies = await Promise.all([redeem(url), redeem(url), redeem(url)]);
  expect(replies.map(({ status }) => status).sort()).toEqual([204, 401, 401]);
  expect(await statusWith(readCookie(replies.find(({ status }) => status === 204)!))).toBe(200);

  const late = await admin.ok('POST', '/v1/session/links');
  await stack.sql(`UPDATE sign_ins SET expires_at = now() - interval '1 s' WHERE tenant_id = $1`, [
    admin.tenantId,
  ]);
  expect((await redeem(late.url)).status).toBe(401);
});

test('P2: the queue dashboard is for the operator alone, and changes nothing', async () => {
  const admin = await stack.tenant();
  for (const path of ['/queues', '/queues/', '/queues/api/queues', '/queues/static/images/logo.svg']) {
    const replies = await Promise.all([browser, admin, stack.operator].map((api) => api.send('GET', path)));
    expect([path, ...replies.map(({ status }) => status)]).toEqual([path, 401, 403, 200]);
  }
  const { queues } = await stack.operator.get('/queues/api/queues');
  expect(queues).toHaveLength(10);
  for (const [method, action] of [
    ['POST', 'add'],
    ['PUT', 'retry/failed'],
    ['PUT', 'pause'],
    ['PUT', 'obliterate'],
    ['PATCH', '1/update-data'],
  ]) {
    const { status } = await stack.operator.send(
      method!,
      `/queues/api/queues/${queues[0].name}/${action}`,
      {},
    );
    expect([action, status]).toEqual([action, 404]);
  }
});
