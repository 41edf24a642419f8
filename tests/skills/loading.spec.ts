import { expect, test } from '@jest/globals';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream } from '../support/upstream.js';
import { feralImpl, fliiq, hostAbi, owliabot } from './samples.js';
import { manifest } from './support.js';

const stack = Stack.shared();

test.each<[string, Record<string, string>, string]>([
  ['a Python syntax error', fliiq('x = 1\ndef ('), 'main.py:2: SyntaxError'],
  [
    'a missing package',
    { ...fliiq('import helper'), 'helper.py': '\n\nimport nowhere' },
    "helper.py:3: ModuleNotFoundError: No module named 'nowhere'",
  ],
  ['no handler', fliiq('pass'), 'main.py: It has no function named handler'],
  ['an exit on import', fliiq('raise SystemExit(4)'), 'main.py: It did not load'],
  [
    'a JavaScript syntax error',
    owliabot('export const tools = {\n  a: ,\n};', { a: {} }),
    'index.js:2: SyntaxError',
  ],
  [
    'a module that is not WASM',
    { 'm.json': JSON.stringify(manifest('w')), 'skill.wasm': 'text' },
    'skill.wasm: WebAssembly',
  ],
])('%s is refused with its place', async (_, files, cause) => {
  expect(await (await stack.tenant()).send('POST', '/v1/skills', { files })).toMatchObject({
    status: 422,
    body: { error: expect.stringContaining(cause) },
  });
});

test.each(['from api.state import state', 'from config.loader import load_settings'])(
  "%s needs FERAL's host, and leaves the skill's HTTP endpoints and their flows working",
  async (code) => {
    const admin = await stack.tenant();
    const upstream = await startUpstream();
    const endpoints = [
      { id: 'web', url: upstream.url },
      { id: 'inner', method: 'PYTHON' },
    ];
    const flows = endpoints.map(({ id }) => ({ id: `via_${id}`, steps: [{ endpoint_id: id }] }));
    const { tools } = await admin.install({
      'manifest.json': manifest('mixed', { endpoints, flows }),
      'impl.py': code,
    });
    expect(tools[1].unavailable).toContain("FERAL's own host");
    expect(tools[3].unavailable).toContain('Its step inner');
    expect((await admin.call('mixed:web')).status).toBe('succeeded');
    expect((await admin.call('mixed:via_web')).status).toBe('succeeded');
  },
);

test("a WASM skill's flows need no export", async () => {
  const admin = await stack.tenant();
  const flows = [{ id: 'twice', steps: [{ endpoint_id: 'own' }] }];
  // An export named `run` would serve any endpoint.
  const module = Buffer.from(hostAbi.toString('latin1').replace('\x03run', '\x03own'), 'latin1');
  const { tools, warnings } = await admin.ok('POST', '/v1/skills', {
    files: {
      'manifest.json': JSON.stringify(manifest('w', { endpoints: [{ id: 'own' }], flows })),
      'w.wasm': { base64: module.toString('base64') },
    },
  });
  expect([tools.map(({ unavailable }: any) => unavailable), warnings]).toEqual([[undefined, undefined], []]);
});

test('settings read on import do not refuse a skill, and only a failure that names one is put down to it', async () => {
  const admin = await stack.tenant();
  await admin.install({
    'skill.py': `import logging, os
URL, DEPTH = os.environ["JIRA_URL"], int(os.getenv("DEPTH") or 2)
logging.getLogger().setLevel(os.getenv("LOG_LEVEL", "INFO"))
class Skill(SkillBase):
    name = "jira"
    description = "Asks"
    parameters_schema = {"properties": {"fail": {"type": "boolean"}}}
    async def execute(self, fail=False):
        if fail: raise ValueError("No such ticket")
        return SkillResult(output=URL + os.environ.get("JIRA_TOKEN", ""))`,
  });
  expect((await admin.call('jira')).error).toMatchObject({
    code: 'secret_missing',
    message: expect.stringContaining('skillyard secret set JIRA_URL (with --expose'),
  });
  await admin.ok('PUT', '/v1/secrets/JIRA_URL', { value: 'eu', expose: true });
  expect((await admin.call('jira')).output).toBe('eu');
  expect((await admin.call('jira', { fail: true })).error).toEqual({
    code: 'tool_error',
    message: expect.stringMatching(/^No such ticket\n.*skillyard secret set JIRA_TOKEN$/),
  });

  const optional = 'import os\nif os.getenv("CA_FILE"): open(os.getenv("CA_FILE"))';
  const impl = feralImpl.replace('import httpx', optional);
  const { secrets } = await admin.install({ 'manifest.json': manifest('pager'), 'impl.py': impl });
  expect(secrets).toContainEqual(expect.objectContaining({ name: 'CA_FILE', optional: true }));
});

test('listing tools reaches nothing outside, and a running call finishes on its own version', async () => {
  const admin = await stack.tenant();
  const release = Promise.withResolvers<object>();
  const upstream = await startUpstream(({ url }) => (url === '/hold' ? release.promise : {}));
  const version = (name: string) =>
    fliiq(`
import contextlib, urllib.request
with contextlib.suppress(OSError):
    urllib.request.urlopen("${upstream.url}/import")
async def handler(params):
    urllib.request.urlopen("${upstream.url}/hold")
    return "${name}"`);
  await admin.install(version('old'));
  expect(upstream.requests).toEqual([]);

  const running = admin.call('probe');
  await until(() => upstream.requests.some(({ url }) => url === '/hold'));
  await admin.install(version('new'));
  release.resolve({});

  expect([(await running).output, (await admin.call('probe')).output]).toEqual(['old', 'new']);
});
