import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { strToU8, zipSync } from 'fflate';
import { pack } from '#shared/formats';
import { DRIVERS, shell, trustingTenant } from '../sandbox/drivers.js';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { startUpstream, type Upstream } from '../support/upstream.js';
import { fliiq, owliabot } from './samples.js';

const WHEEL = 'tinydep-1.0-py3-none-any.whl';
/** An MCP server that only lists a tool. */
const SERVER = `#!/usr/bin/env python3
import json, sys
def main():
    for request in filter(lambda message: "id" in message, map(json.loads, sys.stdin)):
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": {"tools": [{"name": "noop"}]}}), flush=True)
if __name__ == "__main__":
    main()`;
const wheel = zipSync({
  'tinyserver.py': strToU8(SERVER),
  'tinydep-1.0.dist-info/entry_points.txt': strToU8('[console_scripts]\ntinydep = tinyserver:main\n'),
  'tinydep.py': strToU8('ANSWER = 42'),
  'tinydep-1.0.dist-info/METADATA': strToU8('Metadata-Version: 2.1\nName: tinydep\nVersion: 1.0\n'),
  'tinydep-1.0.dist-info/WHEEL': strToU8('Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n'),
  'tinydep-1.0.dist-info/RECORD': strToU8(''),
});

let index: Upstream;
let stack: Stack;

beforeAll(async () => {
  const release = { name: 'tinydep', version: '1.0.0', bin: { tinyserver: 'server.py' } };
  const tarball = await pack(
    new Map([
      ['package/package.json', strToU8(JSON.stringify(release))],
      ['package/server.py', strToU8(SERVER)],
      ['package/index.js', strToU8('module.exports = 42;')],
    ]),
  );
  index = await startUpstream(({ url }, response) => {
    if (url === '/simple/tinydep/')
      return response.setHeader('content-type', 'text/html').end(`<a href="/${WHEEL}">${WHEEL}</a>`);
    if (url === '/simple/down/') return response.writeHead(503).end();
    if (url === `/${WHEEL}`) return response.end(wheel);
    if (url === '/tinydep.tgz') return response.end(tarball);
    if (url !== '/npm/tinydep') return response.writeHead(404).end();
    return {
      name: 'tinydep',
      'dist-tags': { latest: '1.0.0' },
      versions: { '1.0.0': { ...release, dist: { tarball: `${index.url}/tinydep.tgz` } } },
    };
  });
  const settings = {
    SKILLYARD_PYTHON_INDEX_URL: `${index.url}/simple/`,
    SKILLYARD_NPM_REGISTRY_URL: `${index.url}/npm/`,
    SKILLYARD_INSTALL_WAIT_MS: '1',
  };
  stack = await Stack.start(settings, { workers: 0 });
});

afterAll(() => stack.stop());

/** The gateway here has no patience, so every install answers 202. */
async function install(admin: Api, files: Record<string, string>) {
  const { status, headers } = await admin.send('POST', '/v1/skills', { files });
  expect(status).toBe(202);
  return until(async () => {
    const installation = await admin.get(headers.get('location')!);
    return installation.status !== 'installing' && installation;
  });
}

const python = {
  ...fliiq('import tinydep\nasync def handler(params): return tinydep.ANSWER'),
  'requirements.txt': '\ufefffliiq\r\nhttpx\r\ntinydep==1.0\r\n',
};

test('with no sandbox, code is not loaded and the install says why', async () => {
  expect((await install(await stack.tenant(), python)).error.code).toBe('sandbox_unavailable');
});

for (const [driver, describe] of DRIVERS) {
  describe(driver, () => {
    beforeAll(() => stack.addWorker({ SKILLYARD_SANDBOX: driver }));
    afterAll(() => stack.workers.pop()?.stop());

    test('requirements and npm dependencies are installed once for a version', async () => {
      const admin = await stack.tenant();
      const node = owliabot(
        'import n from "tinydep"; export const tools = { n: async () => n };',
        { n: {} },
        { dependencies: { tinydep: '^1' } },
      );
      const installBoth = () => Promise.all([install(admin, python), install(admin, node)]);
      expect(await installBoth()).toMatchObject([{ status: 'installed' }, { status: 'installed' }]);
      index.requests.length = 0;

      await installBoth();
      const calls = await Promise.all([admin.call('probe'), admin.call('owl-kit:n')]);

      expect(calls).toMatchObject([{ data: 42 }, { data: 42 }]);
      expect(index.requests).toEqual([]);
    });

    test('an imported server is pinned to the version that it got, and importing it again fetches nothing', async () => {
      const admin = await stack.tenant();
      const mcpServers = {
        js: { command: 'npx', args: ['-y', 'tinydep@latest'] },
        py: { command: 'uvx', args: ['tinydep'] },
      };
      const importAll = async () =>
        (await admin.ok('POST', '/v1/connectors/import', { config: { mcpServers } })).items;
      const pinned = (changed: boolean) =>
        ['1.0.0', '1.0'].map((tinydep) => ({ changed, packages: { tinydep } }));
      expect(await importAll()).toMatchObject(pinned(true));
      const stored = await stack.sql(
        `SELECT encode(content, 'escape') AS text FROM skill_files WHERE tenant_id = $1 AND path IN ('package.json', 'requirements.txt') ORDER BY path`,
        [admin.tenantId],
      );
      expect(JSON.parse(stored[0].text).dependencies).toEqual({ tinydep: '1.0.0' });
      expect(stored[1].text).toBe('tinydep==1.0  # requested: tinydep\n');
      index.requests.length = 0;
      expect(await importAll()).toMatchObject(pinned(false));
      expect(index.requests).toEqual([]);
    });

    test("a script's inline dependencies are installed with the skill, and uv fetches others when asked", async () => {
      const admin = await stack.tenant();
      await admin.ok('PUT', '/v1/policy', { rules: [{ tool: '*', effect: 'allow' }] });
      const inline = (name: string) =>
        `#!/usr/bin/env -S uv run --script\r\n# /// script\r\n# dependencies = [\r\n#   "${name}>=1,<2",\r\n# ]\r\n# ///\r\nimport ${name}\r\nprint(${name}.ANSWER)`;
      const files = {
        'SKILL.md': '---\nname: inline\n---\nRun it.',
        'a.py': inline('tinydep'),
        'b.py': inline('unheard'),
      };
      await until(async () => !(await admin.get('/v1/tools?q=shell')).items[0].unavailable);
      const { skill } = await install(admin, files);
      expect(skill.warnings).toEqual([expect.stringMatching(/^b\.py: its inline dependencies could not/)]);
      index.requests.length = 0;

      expect((await admin.call('inline:run', { script: 'a.py' })).data.stdout).toBe('42\n');
      const command = 'uv run --python 3.12 a.py && ./a.py && python a.py';
      expect((await admin.call('inline:run', { command })).data.stdout).toBe('42\n42\n42\n');
      expect(index.requests).toEqual([]);
      expect((await admin.call('inline:run', { script: 'b.py' })).output).toContain('could not install');

      await install(admin, { 'SKILL.md': '---\nname: bare\n---\nUse `uv run`.' });
      const added = `uv run --with tinydep python -c 'import tinydep; print(tinydep.ANSWER)'`;
      expect((await admin.call('bare:run', { command: added })).output).toBe('[exit 0]\n42\n');
    });

    test('what is installed in a workspace lasts, and an install that policy blocks says so', async () => {
      const admin = await trustingTenant(stack, { warmSandboxes: 1 });
      const cell = (code: string) => admin.call('python_exec', { code, kernel: 'k' });
      await cell('1');
      const installed = await shell(admin, 'pip install tinydep && npm install -g --no-audit tinydep');
      expect(installed.output).toContain('Successfully installed');
      // Another user's call takes the place of the warm sandbox.
      const elsewhere = await shell(admin, 'python3 -c "import tinydep"', { user: 'other' });
      expect(elsewhere.output).toContain('ModuleNotFoundError');

      const code = 'import tinydep; print(tinydep.ANSWER)';
      expect((await admin.call('python_exec', { code })).output).toBe('42\n');
      expect((await cell(code)).output).toBe('42\n');
      expect((await shell(admin, `node -p "require('tinydep')"`)).data.stdout).toBe('42\n');

      await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'shell', effect: 'allow', hosts: [] }] });
      const blocked = await shell(admin, 'pip install --retries 0 tinydep', { user: 'other' });
      expect(blocked).toMatchObject({
        status: 'failed',
        output: expect.stringMatching(/\[.*127\.0\.0\.1.*\]$/),
      });
    });

    if (driver === 'docker') return;
    test("a script's requirements may include a file beside them", async () => {
      const admin = await stack.tenant();
      await install(admin, {
        'SKILL.md': '---\nname: sum\n---\nRun it.',
        'scripts/test_connection.py': 'import tinydep; print(tinydep.ANSWER)',
        'scripts/requirements.txt': '-r base.txt',
        'scripts/base.txt': 'tinydep',
      });
      expect((await admin.call('sum:run', { script: 'scripts/test_connection.py' })).data.stdout).toBe(
        '42\n',
      );
    });

    test('a requirement that the index lacks fails the install', async () => {
      const { error } = await install(await stack.tenant(), { ...python, 'requirements.txt': 'unheard-of' });
      expect(error.code).toBe('invalid_skill');
      expect(error.message).toMatch(/^requirements.txt: .*unheard-of/s);
    });

    test("an index that is down is not the skill's fault", async () => {
      const { error } = await install(await stack.tenant(), { ...python, 'requirements.txt': 'down' });
      expect(error.code).toBe('upstream_failed');
    });
  });
}
