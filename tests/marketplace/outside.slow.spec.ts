import { hash } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream, type Upstream } from '../support/upstream.js';
import { packFiles, httpSkill, install, newSigner, preview, spend } from './publisher.js';

const signer = newSigner();
const listings = new Map<string, any>();
const archives = new Map<string, Uint8Array>();
let stack: Stack;
let storage: Upstream;
let beforeDownload: (() => Promise<unknown>) | undefined;

async function list(name: string, overrides: object = {}) {
  const archive = await packFiles(
    httpSkill(name, 'http://127.0.0.1:1/', { permissions: ['network', 'teleport'] }),
  );
  archives.set(name, archive);
  listings.set(name, {
    id: `id-${name}`,
    name,
    version: '1.0.0',
    publisher: 'acme',
    manifest: { permissions: [] },
    sha256: hash('sha256', archive),
    signature: signer.sign(archive),
    publisher_pubkey_hex: signer.key,
    download_url: `${storage.url}/${name}`,
    ...overrides,
  });
}

beforeAll(async () => {
  storage = await startUpstream(async ({ url }, response) => {
    await beforeDownload?.();
    return response.end(archives.get(url.slice(1)));
  });
  const registry = await startUpstream(({ url, headers }, response) => {
    if (headers.authorization !== 'Bearer registry-token') return response.writeHead(401).end();
    if (url.includes('q=garbled')) return response.end('<html>');
    if (url.startsWith('/api/v1/catalog')) return { items: [...listings.values()], total: listings.size };
    return listings.get(/item\/(?:id-)?(\w+)/.exec(url)![1]!) ?? response.writeHead(404).end();
  });
  stack = await Stack.start(
    { SKILLYARD_REGISTRY_URL: registry.url, SKILLYARD_REGISTRY_TOKEN: 'registry-token' },
    { gateways: 2, workers: 0 },
  );
}, 120_000);
afterAll(() => stack.stop());

test('it searches an outside registry, reads permissions from the bundle, and keeps the token from other hosts', async () => {
  const admin = await stack.tenant();
  await list('weather');
  expect((await admin.get('/api/marketplace/search?q=weather')).results).toMatchObject([{ name: 'weather' }]);
  expect((await preview(admin, 'weather')).body.permission_details).toMatchObject([
    { id: 'network', label: 'Internet access', known: true },
    { id: 'teleport', known: false },
  ]);
  expect(storage.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  expect((await preview(admin, 'missing')).status).toBe(404);
  expect(await admin.send('GET', '/api/marketplace/search?q=garbled')).toMatchObject({
    status: 502,
    body: { success: false },
  });
});

test('a tampered bundle gets no token, and one swapped after its preview is not installed', async () => {
  const admin = await stack.tenant();
  await list('swapped');
  const { install_token: token } = (await preview(admin, 'swapped')).body;
  const tampered = await packFiles(httpSkill('swapped', 'http://127.0.0.1:2/'));
  archives.set('swapped', tampered);
  expect((await spend(admin, 'swapped', token)).status).toBe(403);
  for (const listed of [
    {},
    { sha256: hash('sha256', tampered) },
    { signature: undefined },
    { publisher_pubkey_hex: 'zz' },
  ]) {
    Object.assign(listings.get('swapped'), listed);
    const { status, body } = await preview(admin, 'swapped');
    expect([status, body.signature.verified, body.install_token]).toEqual([400, false, undefined]);
  }
  expect(await admin.get('/api/marketplace/installed')).toEqual({ skills: [] });
});

test("another publisher's key cannot take over an installed name", async () => {
  const [admin, other] = [await stack.tenant(), newSigner()];
  await list('taken');
  await install(admin, 'taken');
  await list('taken', {
    publisher: 'newcomer',
    publisher_pubkey_hex: other.key,
    signature: other.sign(archives.get('taken')!),
  });
  expect((await preview(admin, 'taken')).body.code).toBe('publisher_key_changed');
});

test('of installs that race with one token at two gateways, one wins', async () => {
  const admin = await stack.tenant();
  await list('raced');
  const { install_token: token } = (await preview(admin, 'raced')).body;
  const replies = await Promise.all(
    [...stack.gateways, ...stack.gateways].map((gateway) => spend(admin.at(gateway), 'raced', token)),
  );
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 403, 403, 403]);
  expect((await admin.get('/v1/audit?action=skill.installed')).items).toHaveLength(1);
});

test('a preview says that it is one, and a version that is no longer listed is withdrawn', async () => {
  const admin = await stack.tenant();
  for (const name of ['kept', 'gone']) {
    await list(name);
    await install(admin, name);
  }
  const downloads = storage.requests.filter(({ url }) => url === '/gone');
  expect(downloads.map(({ headers }) => headers['skillyard-preview'])).toEqual(['true', undefined]);

  const check = async (withdrawn: string[]) => {
    await stack.sql(`UPDATE market_installs SET checked_at = now() - interval '2 hours'`);
    await until(async () => {
      const { skills } = await admin.get('/api/marketplace/installed');
      expect(skills.filter((skill: any) => skill.withdrawn).map(({ name }: any) => name)).toEqual(withdrawn);
      return true;
    });
  };
  listings.delete('gone');
  await check(['gone']);
  await list('gone');
  await check([]);
  expect((await admin.get('/v1/events?type=skill.withdrawn')).items).toMatchObject([
    { data: { name: 'gone', version: '1.0.0', publisher: 'acme' } },
  ]);
});

test('P8: an install whose key is revoked during its download does not become current, and pins no key', async () => {
  const owner = await stack.tenant();
  const key = await owner.withKey({ role: 'admin' });
  await list('late');
  const { install_token } = (await preview(key, 'late')).body;
  beforeDownload = () => owner.ok('DELETE', `/v1/keys/${key.keyId}`);
  const reply = await key.send('POST', '/api/marketplace/install', { id: 'late', install_token });
  beforeDownload = undefined;
  expect(reply).toMatchObject({ status: 401 });
  expect((await owner.send('DELETE', '/api/marketplace/pins/acme')).status).toBe(404);
  expect(await owner.get('/api/marketplace/installed')).toEqual({ skills: [] });
});

test('P6: a token that cannot go in a header is named, and its value is not shown to a tenant', async () => {
  const env = { SKILLYARD_REGISTRY_URL: storage.url, SKILLYARD_REGISTRY_TOKEN: 'first\nsecond' };
  const misconfigured = await Stack.start(env, { workers: 0 });
  try {
    const { status, body } = await preview(await misconfigured.tenant(), 'weather');
    expect([status, body.error]).toEqual([
      502,
      `The registry at ${storage.url} could not be read: The secret SKILLYARD_REGISTRY_TOKEN cannot be sent in a header, since it holds a line break.`,
    ]);
  } finally {
    await misconfigured.stop();
  }
}, 120_000);
