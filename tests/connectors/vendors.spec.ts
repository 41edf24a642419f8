import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { headersForModel } from '#shared/contracts';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';
import { startUpstream, type Upstream } from '../support/upstream.js';
import { documentWith, ref, takes, text } from './documents.js';

const json = (schema: object) => takes('application/json', schema);
const header = (name: string, schema: object, required = false) => ({ name, in: 'header', schema, required });
const patchTypes = ['apply-patch+yaml', 'json-patch+json', 'merge-patch+json', 'strategic-merge-patch+json'];
const eachType = (types: string[], schema: object) => ({
  requestBody: {
    required: true,
    content: Object.fromEntries(types.map((type) => [`application/${type}`, { schema }])),
  },
});
/** So deep that the reference at the bottom is not inlined. */
const nested = Object.fromEntries(
  Array.from({ length: 12 }, (_, n) => [
    `Level${n}`,
    { properties: { a: ref(n < 11 ? `Level${n + 1}` : 'IntOrString') } },
  ]),
);
const nest = (value: unknown, depth = 12): any => (depth === 0 ? value : { a: nest(value, depth - 1) });

const schemas = {
  ...nested,
  IntOrString: { type: 'string', format: 'int-or-string' },
  Id: { ...text, readOnly: true },
  Base: { properties: { id: { allOf: [ref('Id')] }, name: text }, additionalProperties: false },
  User: {
    allOf: [
      ref('Base'),
      { properties: { password: { ...text, writeOnly: true }, name: { maxLength: 5 } } },
      { required: ['id', 'name', 'password'] },
    ],
  },
  Card: { properties: { kind: text, number: text }, required: ['kind'] },
  Bank: { properties: { kind: text, iban: text }, required: ['kind', 'iban'] },
  Pet: { properties: { type: text }, discriminator: { propertyName: 'type' } },
  Cat: { allOf: [ref('Pet'), { properties: { lives: { type: 'integer' } } }] },
};
const operations = {
  user: json(ref('User')),
  team: json({ properties: { members: { type: 'array', items: ref('User') } } }),
  pay: json({
    oneOf: [ref('Card'), ref('Bank')],
    discriminator: { propertyName: 'kind', mapping: { card: ref('Card').$ref, bank: 'Bank' } },
  }),
  pet: json(ref('Pet')),
  token: json({ properties: { spec: { required: ['a'], default: {} } }, required: ['spec'] }),
  toggle: json({ properties: { on: text }, minProperties: 1 }),
  undescribed: json({ properties: { a: text }, required: ['b'] }),
  versioned: {
    method: 'get',
    parameters: [
      header('Notion-Version', { ...text, default: '2022-06-28' }, true),
      header('X-Api-Version', { ...text, default: 2 }),
      header('Accept', { ...text, default: 'application/vnd.api.v3+json' }),
      { name: 'api-version', in: 'query', required: true, schema: { ...text, enum: ['7.1'] } },
      { name: 'limit', in: 'query', schema: { type: 'integer', default: 10 } },
    ],
  },
  create: json({
    properties: { plan: { ...text, default: 'free' }, note: { ...text, default: 'x' } },
    required: ['plan'],
  }),
  search: { method: 'get', ...json({ properties: { q: text }, required: ['q'] }) },
  exists: { method: 'head', ...json({ properties: { q: text } }) },
  patch: { method: 'patch', ...eachType(patchTypes, { type: 'object' }) },
  dotnet: eachType(['json-patch+json', 'json', '*+json'], { properties: { a: text } }),
  ports: takes('*/*', {
    properties: {
      port: ref('IntOrString'),
      crd: { ...text, 'x-kubernetes-int-or-string': true },
      deep: ref('Level0'),
    },
  }),
  list: { method: 'get', responses: { 200: { $ref: '#/components/responses/List' } } },
  plain: { parameters: [header('Authorization', text, true)] },
};

let admin: Api;
let api: Upstream;
let warnings: string[];

beforeAll(async () => {
  admin = await Stack.shared().tenant();
  api = await startUpstream(({ url, headers }, response) => {
    if (url.startsWith('/docs/')) return documentWith('../v2', { ping: {} });
    if (url === '/list')
      response.setHeaders(
        new Headers({
          link: '</list?page=2>; rel="next"',
          'x-total-count': '41',
          'x-cursor': 'c2',
          'x-next-page-token': 'p2',
          'x-served-by': 'a',
          'set-cookie': 'id=1',
          'x-auth-token': 'fresh',
        }),
      );
    response.setHeader('x-echo', headers.authorization ?? '');
    return { ok: true };
  });
  const components = { schemas, responses: { List: { headers: { 'X-Cursor': {}, 'Set-Cookie': {} } } } };
  ({ warnings } = await admin.install({ 'openapi.json': documentWith(api.url, operations, { components }) }));
});
afterAll(() => api.close());

async function sent(id: string, args: object = {}) {
  expect(await admin.call(`api__${id}`, args)).toMatchObject({ error: null });
  return api.requests.at(-1)!;
}

const ana = { name: 'ana', password: 'p' };

test.each([
  ['user', ana],
  ['team', { members: [ana] }],
  ['pet', { type: 'Cat', lives: 9 }],
  ['undescribed', { b: 1 }],
  ['ports', { port: 8080, crd: 80, deep: nest(8080) }],
  ['ports', { port: '8080', crd: 'http', deep: nest('http') }],
])('a composed body is sent as it was given: %s %j', async (id, args) => {
  expect(JSON.parse((await sent(id, args)).body)).toEqual(args);
});

test.each([
  ['user', { name: 'ana' }, 'password: is required'],
  ['user', { ...ana, name: 'too long' }, 'name: '],
  ['user', { ...ana, name: {} }, 'name: '],
  ['pay', { body: { kind: 'bank' } }, 'iban'],
  ['search', {}, 'q: is required'],
  ['token', {}, 'spec: is required'],
  ['toggle', {}, 'on: is required'],
])('what any part of a schema demands is checked: %s %j', async (id, args, cause) => {
  await expect(admin.call(`api__${id}`, args)).rejects.toThrow(cause);
});

test('versions and required values have their defaults sent, and other defaults are left to the server', async () => {
  expect(await sent('versioned')).toMatchObject({
    url: '/versioned?api-version=7.1',
    headers: { 'notion-version': '2022-06-28', 'x-api-version': '2', accept: 'application/vnd.api.v3+json' },
  });
  expect((await sent('versioned', { 'X-Api-Version': '3' })).headers['x-api-version']).toBe('3');
  expect((await sent('create')).body).toBe('{"plan":"free"}');
});

test('a GET sends its body, and a HEAD that needs one is warned of', async () => {
  expect(await sent('search', { q: 'a' })).toMatchObject({ method: 'GET', body: '{"q":"a"}' });
  expect(warnings).toEqual([expect.stringMatching(/^exists is sent without its body/)]);
});

test.each([
  ['patch', { body: { spec: { replicas: 2 } } }, 'application/merge-patch+json'],
  ['patch', { body: [{ op: 'remove', path: '/a' }] }, 'application/json-patch+json'],
  ['dotnet', { a: 'b' }, 'application/json'],
])('only a list is sent as a JSON Patch: %s %j', async (id, args, type) => {
  expect((await sent(id, args)).headers['content-type']).toBe(type);
});

test("a call has its reply's status and headers, without credentials, and a model is shown those that it needs", async () => {
  const { id, response } = await admin.call('api__list');
  expect(response).toMatchObject({ status: 200, headers: { 'x-served-by': 'a' } });
  expect(JSON.stringify(response)).not.toMatch(/cookie|fresh/);
  expect(Object.keys(headersForModel(response))).toEqual([
    'link',
    'x-cursor',
    'x-next-page-token',
    'x-total-count',
  ]);
  expect((await admin.get(`/v1/calls/${id}`)).response).toEqual(response);
  expect(
    (await admin.call('http_request', { url: `${api.url}/list` })).response.headers['x-total-count'],
  ).toBe('41');
  expect(await admin.call('echo', { message: 'a' })).not.toHaveProperty('response');
});

test('P6: an Authorization parameter is filled from the secret, which a header cannot hand back', async () => {
  expect((await sent('plain')).headers.authorization).toBeUndefined();
  await admin.ok('PUT', '/v1/secrets/api', { value: 'Token open-sesame' });
  expect((await admin.call('api__plain')).response.headers['x-echo']).toBe('[secret]');
  expect(api.requests.at(-1)!.headers.authorization).toBe('Token open-sesame');
});

test('with no secret set, the error names every choice', async () => {
  const securitySchemes = {
    basic: { type: 'http', scheme: 'basic' },
    token: { type: 'apiKey', in: 'query', name: 'token' },
    app: { type: 'apiKey', in: 'header', name: 'X-App' },
    otp: { type: 'apiKey', in: 'header', name: 'X-Otp' },
  };
  const security = [{ basic: [] }, { token: [] }, { app: [], otp: [] }];
  await admin.install({
    'openapi.json': documentWith(
      api.url,
      { a: {} },
      { info: { title: 'forge' }, security, components: { securitySchemes } },
    ),
  });
  expect((await admin.call('forge__a')).error).toEqual({
    code: 'secret_missing',
    message: expect.stringContaining(
      'forge.basic (USER:PASSWORD); forge.token (the parameter token); forge.app (the header X-App) with forge.otp',
    ),
  });
});

test('a relative server is resolved against the address that the CLI fetched the document from', async () => {
  const env = { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key };
  await runCli(['connector', 'add', 'near', '--openapi', `${api.url}/docs/openapi.json?token=private`], env);
  await admin.call('near__ping');
  expect(api.requests.at(-1)!.url).toBe('/v2/ping');
});
