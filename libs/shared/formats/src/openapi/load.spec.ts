import { expect, test } from '@jest/globals';
import { loadOpenApi } from './load.js';

function load(document: object, settings?: object): any {
  const whole = { openapi: '3.0.3', info: { title: 'api' }, paths: { '/a': { get: {} } }, ...document };
  const files = Object.entries({ 'openapi.json': whole, ...(settings && { 'connector.json': settings }) });
  return loadOpenApi(new Map(files.map(([path, content]) => [path, Buffer.from(JSON.stringify(content))])));
}
const servers = (...urls: string[]) => ({ servers: urls.map((url) => ({ url })) });

test.each([
  ['Pet Shop™ API', 'pet_shop_api'],
  ['La Niña', 'la_nina'],
  ['La Nin\u0303a', 'la_nina'],
  ['Объект доставки', 'obekt_dostavki'],
  ['支付接口', 'zhifujiekou'],
  ['Straße & Co', 'strasse_co'],
  ['🚀', 'rocket'],
  [1688, '1688'],
])('the title %s names the skill %s', (title, name) => {
  expect(load({ ...servers('https://a.example'), info: { title } }).name).toBe(name);
});

const FROM = 'http://git.example:3000/docs/spec.json';

test.each([
  [servers('/api/v1'), FROM, 'http://git.example:3000/api/v1/a'],
  [servers('v1/'), FROM, 'http://git.example:3000/docs/v1/a'],
  [{}, FROM, 'http://git.example:3000/a'],
  [servers('/v1', 'https://b.example'), undefined, 'https://b.example/a'],
  [servers('//b.example/v1'), undefined, 'https://b.example/v1/a'],
  [servers('https://b.example/v1/?v=2#top'), undefined, 'https://b.example/v1/a?v=2'],
  [
    { ...servers('https://b.example?v=2'), paths: { '/a?b=1': { get: {} } } },
    undefined,
    'https://b.example/a?v=2&b=1',
  ],
  [servers('b.example/v1'), FROM, 'https://b.example/v1/a'],
  [
    { servers: [{ url: 'https://{r}.example', variables: { r: { enum: ['eu'] } } }] },
    undefined,
    'https://eu.example/a',
  ],
  [
    { ...servers('https://b.example'), paths: { '/a': { get: { servers: [] } } } },
    undefined,
    'https://b.example/a',
  ],
  [
    { swagger: '2.0', basePath: '/api/v1', schemes: ['https', 'http'] },
    FROM,
    'http://git.example:3000/api/v1/a',
  ],
  [{ swagger: '2.0', host: 'b.example' }, FROM, 'http://b.example/a'],
  [{ swagger: '2.0', host: 'b.example', basePath: 'v1' }, undefined, 'https://b.example/v1/a'],
])('the servers %j of a document from %s give %s', (document, documentUrl, url) => {
  expect(load(document, { documentUrl }).tools[0].binding.url).toBe(url);
});

test('a server whose variable has no value is refused', () => {
  expect(() => load(servers('https://{tenant}.example'))).toThrow('baseUrl');
});

test('of alternative scopes only one is asked for, and one that is needed anyway is preferred', () => {
  const needs = (...alternatives: string[][]) => ({
    get: { security: alternatives.map((oauth) => ({ oauth })) },
  });
  const { tools } = load({
    ...servers('https://a.example'),
    paths: {
      '/a': needs(['all'], ['files']),
      '/b': needs(['files']),
      '/c': needs(['x', 'y'], ['mail'], ['all']),
    },
    components: {
      securitySchemes: { oauth: { type: 'oauth2', flows: { clientCredentials: { tokenUrl: '/token' } } } },
    },
  });
  expect(tools[0].binding.security).toEqual([[expect.objectContaining({ scopes: ['files', 'mail'] })]]);
});

test('Swagger 2 files, list values and reply headers are read', () => {
  const { tools } = load({
    swagger: '2.0',
    host: 'a.example',
    responses: { List: { headers: { 'X-Page': {} } } },
    paths: {
      '/a': {
        post: {
          parameters: [
            { name: 'files', in: 'formData', type: 'array', items: { type: 'file' } },
            { name: 'state', in: 'query', type: 'array', items: { type: 'string' }, enum: ['open'] },
          ],
          responses: { 201: { $ref: '#/responses/List' }, 404: { $ref: '#/responses/Gone' } },
        },
        put: { parameters: [{ name: 'data', in: 'body', schema: { type: 'string', format: 'binary' } }] },
      },
    },
  });
  expect(tools[0].inputSchema.properties.state).toEqual({
    type: 'array',
    items: { type: 'string', enum: ['open'] },
  });
  expect(tools.map(({ binding }: any) => binding.argumentsIn)).toMatchObject([
    {
      body: { contentType: 'multipart/form-data' },
      parameters: [{}, { isFile: true }],
      replyHeaders: ['x-page'],
    },
    { body: { fileTypes: ['application/octet-stream'] } },
  ]);
});

const YAML = `openapi: 3.0.3
info:
  title: api
servers:
  - url: https://a.example
security:
  - key: []
components:
  securitySchemes:
    key: { type: apiKey, in: header, name: X-Key }
paths:
  /a:
    get: {}
`;
const loadYaml = (text: string) => loadOpenApi(new Map([['openapi.yaml', Buffer.from(text)]]));

test.each([
  ['old Mac line ends', YAML.replaceAll('\n', '\r')],
  ['a line indented with a tab', YAML.replace('  title', '\ttitle')],
  ['a no-break space after a key', YAML.replace('openapi: ', 'openapi:\u00a0')],
  ["a scheme's words in another case", YAML.replace('apiKey, in: header', 'apikey, in: Header')],
])('a document with %s reads like a clean one', (_, text) => {
  expect(loadYaml(text)).toEqual(loadYaml(YAML));
  expect(loadYaml(text)!.secrets).toHaveLength(1);
});

test('a document that is not YAML is refused with its line', () => {
  expect(() => loadYaml(YAML.replace('title: api', 'title: a: b'))).toThrow('openapi.yaml:3: is not YAML');
});

test("a connector's tier may be in any letter case", () => {
  expect(load(servers('https://a.example'), { tier: 'restricted' }).tools[0].tier).toBe('RESTRICTED');
});

test('P8: YAML that looks like a number stays as written where text is needed', () => {
  const text = `openapi: 3.0.0
info: {title: g, description: !note Text}
servers: [{url: 'https://a.example/v{v}', variables: {v: {default: 1.0}}}]
components: {schemas: {text: {type: string}}}
paths:
  /a:
    get:
      parameters:
        - {name: a, in: query, required: true, schema: {type: string, default: 0042}}
        - {name: b, in: query, required: true, schema: {type: string, default: 2.10, enum: [2.10, 2.9]}}
        - {name: c, in: query, required: true, schema: {type: [string, 'null'], const: 1e3}}
        - {name: d, in: query, required: true, schema: {allOf: [{$ref: '#/components/schemas/text'}], default: 1.50}}
        - {name: e, in: query, required: true, schema: {type: number, default: 2.10}}
`;
  const { tools, warnings }: any = loadOpenApi(new Map([['openapi.yaml', Buffer.from(text)]]));
  expect(tools[0].binding.url).toBe('https://a.example/v1.0/a');
  expect(tools[0].inputSchema.properties).toMatchObject({
    a: { default: '0042' },
    b: { default: '2.10', enum: ['2.10', '2.9'] },
    c: { const: '1e3' },
    d: { default: '1.50' },
    e: { default: 2.1 },
  });
  expect(warnings).toEqual([expect.stringMatching(/^openapi.yaml:2: .*Put it in quotes/)]);
});

test.each([
  ['number', '1.0', '1'],
  ['number', '0.50', '0.5'],
  ['string', '1.0', '"1.0"'],
])('P8: the default of a referenced %s, written %s, is described as %s', (type, written, described) => {
  const text = `openapi: 3.0.0
info: {title: g}
servers: [{url: 'https://a.example'}]
components: {schemas: {N: {type: ${type}}}}
paths:
  /a:
    get:
      parameters:
        - {name: a, in: query, schema: {allOf: [{$ref: '#/components/schemas/N'}], default: ${written}}}
`;
  const { tools }: any = loadOpenApi(new Map([['openapi.yaml', Buffer.from(text)]]));
  expect(tools[0].inputSchema.properties.a).toEqual({ type, description: `Default: ${described}.` });
});

// Long enough that a quadratic search would not end.
test("P5: a part's list of types is split in linear time", () => {
  const long = `image/gif;${' '.repeat(2_000_000)}a=b`;
  const form = {
    schema: { type: 'object', properties: { photo: { type: 'string', format: 'binary' } } },
    encoding: { photo: { contentType: `image/png ,  image/jpeg,${long}` } },
  };
  const paths = { '/a': { post: { requestBody: { content: { 'multipart/form-data': form } } } } };
  expect(JSON.stringify(load({ ...servers('https://a.example'), paths }).tools)).toContain(
    '"fileTypes":["image/png","image/jpeg","image/gif;',
  );
});

const loadPaths = (paths: object, document?: object, settings?: object) =>
  load({ ...servers('https://a.example'), paths, ...document }, settings);

test('P8: an operation that does not become a tool is warned of, unless the filter drops it', () => {
  const item = { summary: 'A', description: 'B', servers: [], parameters: [], 'x-note': {}, get: {} };
  const paths = {
    '/a': { ...item, trace: {}, query: {}, POST: {}, additionalOperations: { COPY: {} } },
    b: { get: {} },
    'x-note': { get: {} },
  };
  const { tools, warnings } = loadPaths(paths);
  expect(tools).toHaveLength(1);
  expect(warnings).toEqual([
    expect.stringMatching(/^trace \/a is left out\. .*get, head, post/),
    expect.stringMatching(/^query \/a is left out/),
    expect.stringMatching(/^POST \/a is left out/),
    expect.stringMatching(/^COPY \/a is left out/),
    'GET b is left out. A path must start with "/".',
  ]);
  expect(loadPaths(paths, {}, { include: ['GET /a'] }).warnings).toEqual([]);
  expect(() => loadPaths({ '/a': { trace: {} } })).toThrow('trace /a is left out');
});

test("P8: a path's own operations count beside those that it refers to", () => {
  const { tools } = loadPaths({ '/a': { get: {} }, '/b': { $ref: '#/paths/~1a', post: {} } });
  expect(tools.map(({ id }: any) => id)).toEqual(['get_a', 'get_b', 'post_b']);
});

test.each([
  [{}, [{ in: 'Query' }], 'Its "in" must be one of path, query, header, cookie.'],
  [{}, [{ in: 'body' }], 'Its "in" must be'],
  [{}, [{}], 'Its "in" must be'],
  [{}, [{ in: 'path' }], 'The path has no {q}.'],
  [{ swagger: '2.0', host: 'a.example' }, [{ in: 'form' }], 'cookie, body, formData.'],
  [
    { swagger: '2.0', host: 'a.example' },
    [{ in: 'body', name: 'b' }, { in: 'formData' }],
    'The body is "b".',
  ],
  [{ swagger: '2.0', host: 'a.example' }, [{ in: 'body', name: 'b' }, { in: 'body' }], 'The body is "b".'],
])('P8: in %j, the last of the parameters %j is warned of', (document, given, cause) => {
  const parameters = given.map((parameter) => ({ name: 'q', ...parameter }));
  const { tools, warnings } = loadPaths({ '/a': { post: { parameters } } }, document);
  expect(tools[0].unavailable).toBeUndefined();
  expect(warnings).toEqual([expect.stringContaining('post_a is sent without its parameter "q".')]);
  expect(warnings[0]).toContain(cause);
});

test('P8: a Cookie header and an unknown style are warned of, and a repeated mistake is counted', () => {
  const parameters = [
    { name: 'Cookie', in: 'header' },
    { name: 'a', in: 'query', style: 'pipedelimited' },
    { name: 'b', in: 'query', style: 'pipeDelimited' },
    { name: 'id', in: 'path' },
  ];
  expect(loadPaths({ '/{id}': { get: { parameters } } }).warnings).toEqual([
    expect.stringContaining('without its parameter "Cookie"'),
    expect.stringContaining('ignores the style of its parameter "a"'),
  ]);
  const signedIn = {
    components: { securitySchemes: { session: { type: 'apiKey', in: 'cookie', name: 'sid' } } },
    security: [{ session: [] }],
  };
  expect(loadPaths({ '/a': { get: { parameters: [parameters[0]] } } }, signedIn).warnings).toEqual([]);
  const many = Array.from({ length: 25 }, (_, n) => ({ name: `p${n}` }));
  expect(loadPaths({ '/a': { get: { parameters: many } } }).warnings.slice(20)).toEqual([
    'There are 5 more such warnings.',
  ]);
});
