import { expect, test } from '@jest/globals';
import { strToU8, zipSync } from 'fflate';
import { runCli } from '../support/cli.js';
import { Stack, uniqueName } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';
import { manifest } from './support.js';

const stack = Stack.shared();

test('a manifest fills its path, its defaults and its query key, and keeps to its hourly limit', async () => {
  const admin = await stack.tenant();
  const upstream = await startUpstream();
  const params = [{ name: 'port' }, { name: 'days', type: 'integer', required: false, default: '3' }];
  const installed = await admin.install({
    'tides.json': manifest('tides', {
      auth: { type: 'api_key', api_key_header: 'appid', token_url: null },
      max_calls_per_hour: 2,
      endpoints: [
        { id: 'at', url: `${upstream.url}/ports/{port}`, description: 'Tides', params },
        { id: 'buzz', method: 'WS_EXECUTE', url: '', description: 'Buzzes a wristband' },
        { id: 'book', method: 'POST', url: upstream.url, description: 'Books', safety_tier: 'confirm' },
      ],
    }),
  });
  expect(installed.tools.map(({ tier }: any) => tier)).toEqual(['MONITORED', 'CONTROLLED', 'CONTROLLED']);
  expect((await admin.get('/v1/skills/tides')).missingSecrets).toEqual(['tides']);
  await admin.ok('PUT', '/v1/secrets/tides', { value: 'tide-key' });

  await admin.call('tides:at', { port: 'a/b ü?' });

  expect(upstream.requests[0]?.url).toBe('/ports/a%2Fb%20%C3%BC%3F?days=3&appid=tide-key');
  expect(await admin.send('POST', '/v1/calls', { tool: 'tides:buzz' })).toMatchObject({
    status: 503,
    body: { error: expect.stringContaining('hardware node') },
  });
  expect((await admin.call('tides:book', {}, { waitMs: 0 })).status).toBe('awaiting_approval');
  expect((await admin.send('POST', '/v1/calls', { tool: 'tides:at', args: { port: 'x' } })).status).toBe(429);
  expect(await admin.get('/skills')).toContainEqual(
    expect.objectContaining({ skill_id: 'tides', endpoint_count: 3 }),
  );
});

test('a redirect that repeats a query key is not followed to another host', async () => {
  const admin = await stack.tenant();
  const other = await startUpstream();
  const bound = await startUpstream(({ url }, response) => {
    const rest = { '/same': url, '/nested': `/?next=${encodeURIComponent(url)}` }[url.split('?')[0]!];
    return response.writeHead(302, { location: other.url + (rest ?? '/clean') }).end();
  });
  await admin.install({
    'manifest.json': manifest('moved', {
      auth: { type: 'api_key', api_key_header: 'appid' },
      endpoints: [{ id: 'get', url: `${bound.url}/{how}` }],
    }),
  });
  await admin.ok('PUT', '/v1/secrets/moved', { value: 'a/b+key=' });

  for (const how of ['same', 'nested'])
    expect((await admin.call('moved:get', { how })).error.code).toBe('secret_not_bound');
  expect((await admin.call('moved:get', { how: 'clean' })).status).toBe('succeeded');
  expect(other.requests.map(({ url }) => url)).toEqual(['/clean']);
});

test('nor is one that repeats only the token of a header', async () => {
  const [admin, other] = await Promise.all([stack.tenant(), startUpstream()]);
  const location = `${other.url}/?token=abcdef0123456789`;
  const bound = await startUpstream((_, response) => response.writeHead(302, { location }).end());
  await admin.install({
    'manifest.json': manifest('moved', {
      auth: { type: 'api_key', api_key_header: 'Authorization' },
      endpoints: [{ id: 'get', url: bound.url }],
    }),
  });
  await admin.ok('PUT', '/v1/secrets/moved', { value: 'Token abcdef0123456789' });

  expect((await admin.call('moved:get')).error.code).toBe('secret_not_bound');
  expect(other.requests).toEqual([]);
});

test('a secret that cannot go in a header is named, with the cause', async () => {
  const [admin, upstream] = await Promise.all([stack.tenant(), startUpstream()]);
  await admin.install({
    'manifest.json': manifest('tides', {
      auth: { type: 'bearer' },
      endpoints: [{ id: 'get', url: upstream.url }],
    }),
  });
  const callWith = async (value: string) => {
    await admin.ok('PUT', '/v1/secrets/tides', { value });
    return admin.call('tides:get');
  };

  for (const [value, cause] of [
    ['first\nsecond', 'a line break'],
    ['\nsecond', 'a line break'],
    ['first\x1bsecond', 'a control character'],
    ['first’second', 'a character outside Latin-1'],
  ])
    expect((await callWith(value!)).error).toEqual({
      code: 'bad_request',
      message: `The secret tides cannot be sent in a header, since it holds ${cause}.`,
    });
  await callWith('é\tfirst\r\n');
  expect(upstream.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer é\tfirst']);
});

test('versions are kept, compared, rolled back, disabled and removed', async () => {
  const [admin, stranger] = await Promise.all([stack.tenant(), stack.tenant()]);
  const description = 'Text that Postgres cannot hold: \0 and \ud800.';
  const install = (version: string) =>
    admin.install({ 'manifest.json': manifest('notes', { version, description }) });
  const first = await install('1');
  await install('2');
  await install('3');
  const isCallable = async () =>
    (await admin.get('/v1/tools')).items.some(({ skill }: any) => skill === 'notes');

  expect((await admin.get('/v1/skills/notes/versions')).items.map(({ version }: any) => version)).toEqual([
    '3',
    '2',
    '1',
  ]);
  const files = `/v1/skills/notes/versions/${first.digest}/files`;
  expect((await admin.get(files)).files['manifest.json']).toContain('"version":"1"');
  expect((await stranger.send('GET', files)).status).toBe(404);
  expect((await admin.ok('POST', '/v1/skills/notes/rollback')).version).toBe('2');
  expect((await admin.ok('POST', '/v1/skills/notes/rollback')).version).toBe('1');
  expect((await admin.send('POST', '/v1/skills/notes/rollback')).status).toBe(409);
  expect((await admin.ok('POST', '/v1/skills/notes/rollback', { to: '3' })).version).toBe('3');

  await admin.ok('PATCH', '/v1/skills/notes', { enabled: false });
  expect(await isCallable()).toBe(false);
  expect(await admin.ok('PATCH', '/v1/skills/notes', { enabled: true, repeatable: true })).toMatchObject({
    repeatable: true,
  });
  expect(await isCallable()).toBe(true);
  expect((await stranger.send('DELETE', '/v1/skills/notes')).status).toBe(404);
  await admin.ok('DELETE', '/v1/skills/notes');
  expect(await isCallable()).toBe(false);
});

test('a tool keeps the tier of the shared or built-in tool that it shadows', async () => {
  const admin = await stack.tenant();
  const name = uniqueName('shared');
  const endpoints = [{ id: 'get', method: 'POST', url: 'http://127.0.0.1/' }];
  await stack.operator.install({ 'manifest.json': manifest(name, { endpoints }) });
  try {
    await admin.install({ 'manifest.json': manifest(name) });
    await admin.install({
      'manifest.json': manifest('http_request', {
        endpoints: [{ id: 'http_request', url: 'http://127.0.0.1/' }],
      }),
    });

    expect((await admin.get('/v1/skills')).items.filter((skill: any) => skill.name === name)).toMatchObject([
      { shared: false, shadows: [{ kind: 'shared', name }], tools: [{ tier: 'CONTROLLED' }] },
      { shared: true, shadowed: true },
    ]);
    expect(await admin.get('/v1/skills/http_request')).toMatchObject({
      shadows: [{ kind: 'builtin', name: 'http_request' }],
      tools: [{ tier: 'RESTRICTED' }],
    });
  } finally {
    await stack.operator.ok('DELETE', `/v1/skills/${name}`);
  }
});

test('a broken upload names its file and line, and leaves the last good version', async () => {
  const admin = await stack.tenant();
  const good = await admin.install({ 'manifest.json': manifest('notes') });

  const reply = await admin.send('POST', '/v1/skills', {
    files: { 'manifest.json': '{\n"skill_id": "notes",\n"endpoints": [1,]}' },
  });

  expect(reply).toMatchObject({
    status: 422,
    body: { code: 'invalid_skill', file: 'manifest.json', line: 3 },
  });
  expect((await admin.get('/v1/skills/notes')).digest).toBe(good.digest);
});

test('a broken schema refuses its own tool only, and a slow pattern stalls nothing', async () => {
  const admin = await stack.tenant();
  const endpoint = (id: string, items: object) => ({
    id,
    url: 'http://127.0.0.1/',
    params: [{ name: 'list', type: 'array', items }],
  });
  const endpoints = [
    endpoint('dangling', { $ref: '#/$defs/gone' }),
    endpoint('slow', { type: 'string', pattern: '^(a+)+$' }),
  ];

  const { tools, warnings } = await admin.install({ 'manifest.json': manifest('schemas', { endpoints }) });

  expect(tools.map(({ unavailable }: any) => unavailable)).toEqual([
    expect.stringContaining('#/$defs/gone'),
    undefined,
  ]);
  expect(warnings).toHaveLength(1);
  const args = { list: [`${'a'.repeat(200)}!`] };
  expect((await admin.send('POST', '/v1/calls', { tool: 'schemas:slow', args })).status).toBe(422);
});

test('a zip made on a Mac gives the same version as its bare files', async () => {
  const admin = await stack.tenant();
  const text = JSON.stringify(manifest('zipped'));
  const zip = zipSync({
    'zipped/manifest.json': strToU8(text),
    '__MACOSX/zipped/._manifest.json': strToU8('x'),
  });

  const checked = await admin.ok('POST', '/v1/skills/check', zip);

  expect((await admin.send('GET', '/v1/skills/zipped')).status).toBe(404);
  expect(await admin.send('POST', '/v1/skills', zip)).toMatchObject({ status: 201, body: checked });
  expect((await admin.install({ 'manifest.json': text })).digest).toBe(checked.digest);
});

test("FERAL's key routes set and remove a skill's secret", async () => {
  const admin = await stack.tenant();
  await admin.install({ 'manifest.json': manifest('locked', { auth: { type: 'bearer' } }) });
  const needs = async () => (await admin.get('/api/skills/keys')).needs_key;
  expect(await needs()).toContainEqual({
    skill_id: 'locked',
    name: 'locked',
    auth_type: 'bearer',
    has_key: false,
  });

  expect(await admin.ok('POST', '/api/skills/locked/key', { key: 'open-sesame' })).toMatchObject({
    ok: true,
    has_key: true,
  });
  expect((await admin.get('/v1/secrets')).items).toMatchObject([{ name: 'locked', hosts: ['127.0.0.1'] }]);
  expect(await needs()).toContainEqual(expect.objectContaining({ skill_id: 'locked', has_key: true }));

  await admin.ok('DELETE', '/api/skills/locked/key');
  expect((await admin.get('/v1/secrets')).items).toEqual([]);
  expect((await admin.send('POST', '/api/skills/unknown/key', { key: 'k' })).status).toBe(404);
});

test('the list of skills is paged, and the CLI reads every page', async () => {
  const admin = await stack.tenant();
  const names = Array.from({ length: 101 }, (_, index) => `paged${100 + index}`);
  const endpoints = [{ id: 'get', url: 'http://127.0.0.1/', description: 'Gets' }];
  await Promise.all(names.map((name) => admin.install({ 'manifest.json': manifest(name, { endpoints }) })));
  const { items, nextCursor } = await admin.get('/v1/skills');
  expect([items.length, nextCursor]).toEqual([100, '100']);
  const { stdout } = await runCli(['skill', 'list'], { SKILLYARD_URL: stack.url, SKILLYARD_KEY: admin.key });
  expect(stdout.match(/paged\d+/g)).toEqual(names);
});

test("the CLI sets a skill's switches as it installs it, and keeps those that it is not given", async () => {
  const admin = await stack.tenant();
  const env = { SKILLYARD_URL: stack.url, SKILLYARD_KEY: admin.key };
  const add = async (...flags: string[]) => {
    const { code } = await runCli(['skill', 'add', 'examples/skills/github_issues', ...flags], env);
    const { enabled, repeatable } = await admin.get('/v1/skills/github_issues');
    return { code, enabled, repeatable };
  };
  expect(await add('--no-enabled', '--repeatable')).toEqual({ code: 0, enabled: false, repeatable: true });
  expect(await add()).toEqual({ code: 0, enabled: false, repeatable: true });
  expect(await add('--enabled', '--no-repeatable')).toEqual({ code: 0, enabled: true, repeatable: false });
});

test('a bundle just over 50 MiB or 5,000 files is refused', async () => {
  const admin = await Stack.shared().tenant();
  const files = Object.fromEntries(Array.from({ length: 5001 }, (_, n) => [`${n}.txt`, '']));
  for (const body of [Buffer.alloc(50 * 2 ** 20 + 1), { files }])
    expect(await admin.send('POST', '/v1/skills', body)).toMatchObject({
      status: 413,
      body: { code: 'too_large' },
    });
});

test('P8: a cron whose endpoint needs an argument is warned of', async () => {
  const url = 'http://127.0.0.1:1/';
  const params = (extra: object) => [{ name: 'days', type: 'integer', required: true, ...extra }];
  const endpoints = [
    { id: 'bare', method: 'POST', url, params: params({}) },
    { id: 'filled', method: 'POST', url, params: params({ default: 7 }) },
  ];
  const crons = endpoints.map(({ id }) => ({ id, schedule: '0 3 1 1 *', endpoint_id: id }));
  const { warnings } = await (
    await Stack.shared().tenant()
  ).install({ 'manifest.json': { skill_id: 'tidy', description: 'Tidies', endpoints, crons } });
  expect(warnings).toEqual([expect.stringMatching(/^The cron bare will not run.*days: is required/)]);
});
