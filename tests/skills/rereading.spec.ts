import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { bundleDigest, findLoaderVersion, rereadSkill } from '#shared/formats';
import { parseParts } from '../connectors/documents.js';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { startUpstream, type Upstream } from '../support/upstream.js';

const stack = Stack.shared();
let api: Upstream;
/** A document, and the model that the first release's loader made of it. */
let released: { document: any; model: any };

beforeAll(async () => {
  api = await startUpstream();
  const fixture = readFileSync('tests/skills/fixtures/released-openapi.json', 'utf8');
  released = JSON.parse(fixture.replaceAll('upstream.test', api.host));
});
afterAll(() => api.close());

/** Writes the rows that the first release's install did. */
async function storeAsReleased(admin: Api, model: any, content = JSON.stringify(released.document)) {
  const digest = bundleDigest(new Map([['openapi.json', Buffer.from(content)]]), model.name);
  await stack.sql(
    `WITH version AS (
       INSERT INTO skill_versions (tenant_id, digest, name, model, created_by) VALUES ($1, $2, $3, $4, 'key:old')
     ), file AS (INSERT INTO skill_files VALUES ($1, $2, 'openapi.json', $5))
     INSERT INTO skills (tenant_id, name, digest, updated_at) VALUES ($1, $3, $2, now())`,
    [admin.tenantId, digest, model.name, JSON.stringify(model), Buffer.from(content)],
  );
  await admin.ok('PATCH', `/v1/skills/${model.name}`, { enabled: true });
  await admin.ok('PUT', `/v1/secrets/${model.name}.key`, { value: 'open-sesame' });
  return digest;
}

test('an installed API gets the fixes under its released names, digest and secrets', async () => {
  const admin = await stack.tenant();
  const digest = await storeAsReleased(admin, released.model);
  const sent = async (id: string, args: object) => {
    expect(await admin.call(`la_ni_a__${id}`, args)).toMatchObject({ error: null, skillDigest: digest });
    return api.requests.at(-1)!;
  };
  expect(await parseParts(await sent('cr_er', { file: { base64: '/wA=' } }))).toEqual([
    ['file', 'file', 'image/png', Buffer.from([255, 0])],
  ]);
  expect(await sent('search', { q: 'a' })).toMatchObject({
    body: '{"q":"a"}',
    headers: { 'api-version': '3', 'x-key': 'open-sesame' },
  });
  expect((await sent('save', { id: '1', name: 'a' })).body).toBe('{"name":"a"}');

  // Calls that were written for the released tools.
  expect(JSON.parse((await sent('save', { id: '1', body_id: '1' })).body)).toEqual({ id: '1' });
  expect((await sent('search', { 'Api-Version': '2' })).headers['api-version']).toBe('2');

  const rows = await stack.sql('SELECT loader, model FROM skill_readings WHERE tenant_id = $1', [
    admin.tenantId,
  ]);
  expect(rows).toMatchObject([{ loader: findLoaderVersion(released.model) }]);
  expect(JSON.parse(rows[0].model).tools[3].binding.security).toEqual(
    released.model.tools[3].binding.security,
  );
});

test('installing the document again, changed or not, replaces the skill of the released name', async () => {
  const admin = await stack.tenant();
  const digest = await storeAsReleased(admin, released.model);
  expect(await admin.install({ 'openapi.json': released.document })).toMatchObject({
    name: 'la_ni_a',
    digest,
  });
  const next = { ...released.document, info: { title: 'La Niña', version: '2' } };
  expect(await admin.install({ 'openapi.json': next })).toMatchObject({ name: 'la_ni_a', version: '2' });
  expect((await admin.call('la_ni_a__search', { q: 'a' })).status).toBe('succeeded');
  expect((await (await stack.tenant()).install({ 'openapi.json': next })).name).toBe('la_nina');
});

test('files that the newer loader refuses keep the tools that they had', async () => {
  const admin = await stack.tenant();
  await storeAsReleased(admin, released.model, '{"openapi":"3.0.0"}');
  expect((await admin.call('la_ni_a__save', { id: '1', body_id: '1' })).status).toBe('succeeded');
});

test('what an admin accepted is not widened, and pinned definitions stay', () => {
  const files = new Map([['openapi.json', Buffer.from(JSON.stringify(released.document))]]);
  const tools = [{ ...released.model.tools[0], tier: 'PRIVILEGED' }];
  const stored = { ...released.model, tools, secrets: [], onlyHosts: ['a.example'] };
  expect(rereadSkill({ stored, files })).toMatchObject({
    tools: [{ id: 'cr_er', tier: 'PRIVILEGED' }],
    secrets: [],
    onlyHosts: ['a.example'],
  });
  const pinned = { ...stored, format: 'mcp', discovery: { volatile: true } };
  const settings = Buffer.from('{"name":"a","mcp":{"url":"https://a.example"}}');
  expect(rereadSkill({ stored: pinned, files: new Map([['connector.json', settings]]) })).toEqual(pinned);
});
