import { hash, randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { checkDocument } from './check.js';
import { startFastApi } from './servers.js';

let app: Awaited<ReturnType<typeof startFastApi>>;
let admin: Api;
let document: Buffer;

beforeAll(async () => {
  [app, admin] = await Promise.all([startFastApi(), Stack.shared().tenant()]);
  const documentUrl = `${app.url}/openapi.json`;
  document = Buffer.from(await (await fetch(documentUrl)).bytes());
  await admin.install({ 'openapi.json': document.toString(), 'connector.json': { documentUrl } });
}, 180_000);
afterAll(() => app.stop());

const bytes = randomBytes(3000);
const file = { base64: bytes.toString('base64'), filename: 'схема.png' };
const received = { filename: 'схема.png', type: 'image/png', sha256: hash('sha256', bytes) };

test.each([
  ['upload', { file, caption: 'a' }, { file: received, cover: null, caption: 'a' }],
  ['upload', { file, cover: file, caption: 'a' }, { file: received, cover: received, caption: 'a' }],
  ['album', { files: [file, file] }, [received, received]],
  ['login', { name: 'Zoë', remember: true }, { name: 'Zoë', remember: true }],
  ['edit', { item_id: 1, name: 'a', note: null }, { id: 1, name: 'a', note: null }],
  ['adopt', { body: { kind: 'dog', born: '2020-01-02' } }, { kind: 'dog', born: '2020-01-02' }],
  ['search', { name: 'a', tag: ['x', 'y'] }, { name: 'a', tag: ['x', 'y'], version: '2026-01-01' }],
])('FastAPI receives what was meant: %s (%#)', async (id, args, data) => {
  const call = await admin.call(`sklad_tovarov__${id}`, args);
  expect([call.error, call.data]).toEqual([null, data]);
});

test('a minimal call of every operation is a valid request', async () => {
  expect(await checkDocument(document)).toMatchObject({ operations: 6, valid: 6 });
});

test('the check fails a request that its document does not allow', async () => {
  const changed = JSON.parse(document.toString());
  // Tools' schemas leave out `not`, so the call is made and only the validator can object.
  changed.components.schemas.Item.not = { required: ['name'] };
  expect(Object.keys((await checkDocument(Buffer.from(JSON.stringify(changed)))).faults)).toEqual([
    'edit',
    'search',
  ]);
});
