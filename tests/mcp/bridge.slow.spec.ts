import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as V1Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as V1Transport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { Home } from '../../apps/cli/src/local/index.js';
import { CLI } from '../support/cli.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';
import { addConnector, progress, startMcpServer } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'skillyard-bridge-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const launch = (env: object, ...flags: string[]) => ({
  command: process.execPath,
  args: [CLI, 'mcp', ...flags],
  env: { ...process.env, ...env } as Record<string, string>,
});

test('with no server running, the bridge starts one and installs a folder of skills', async () => {
  const home = new Home(join(folder, 'home'));
  mkdirSync(join(folder, 'skills/haiku'), { recursive: true });
  writeFileSync(
    join(folder, 'skills/haiku/SKILL.md'),
    '---\nname: haiku\ndescription: Writes haiku\n---\nCount syllables.',
  );
  writeFileSync(join(folder, 'skills/broken.json'), '{');
  const client = new V1Client({ name: 'test', version: '1' });
  try {
    await client.connect(
      new V1Transport(
        launch({ SKILLYARD_HOME: home.folder, SKILLYARD_PORT: '0' }, '--skills', join(folder, 'skills')),
      ),
    );
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('haiku__read');
    expect(await client.callTool({ name: 'calculate', arguments: { expression: '6 * 7' } })).toMatchObject({
      content: [{ text: '6 * 7 = 42' }],
    });
  } finally {
    await client.close();
    process.kill(JSON.parse(readFileSync(home.path('server.json'), 'utf8')).pid);
    await until(() => !home.running());
  }
}, 120_000);

test('a 2026 client calls and cancels through it, with an agent key and a session of its own', async () => {
  const admin = await Stack.shared().tenant();
  const upstream = await startMcpServer([
    {
      name: 'endless',
      run: (_, context) => progress(context, 1, 'working').then(() => new Promise(() => {})),
    },
  ]);
  await addConnector(admin, 'up', upstream);
  const client = new Client(
    { name: 'test', version: '1' },
    { versionNegotiation: { mode: { pin: '2026-07-28' } } },
  );
  await client.connect(
    new StdioClientTransport(
      launch(
        { SKILLYARD_HOME: join(folder, 'remote'), SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key },
        '--user',
        'Zoë 李',
      ),
    ),
  );
  const abort = new AbortController();
  await expect(
    client.callTool(
      { name: 'up__endless' },
      { signal: abort.signal, onprogress: ({ message }) => message === 'working' && abort.abort() },
    ),
  ).rejects.toThrow();
  const call = await until(async () => (await admin.get('/v1/calls?status=cancelled')).items[0]);
  await client.close();
  upstream.close();

  expect(call).toMatchObject({ user: 'Zoë 李', session: expect.stringMatching(/^mcp-/) });
  expect((await admin.get('/v1/keys')).items).toContainEqual(
    expect.objectContaining({ id: call.keyId, role: 'agent', maxTier: 'CONTROLLED' }),
  );
});

test('with --code it lists the three tools for programs', async () => {
  const { url, key } = await Stack.shared().tenant();
  const env = { SKILLYARD_HOME: join(folder, 'code'), SKILLYARD_URL: url, SKILLYARD_KEY: key };
  const client = new V1Client({ name: 'test', version: '1' });
  await client.connect(new V1Transport(launch(env, '--code')));
  const { tools } = await client.listTools().finally(() => client.close());
  expect(tools.map(({ name }) => name)).toEqual(['search_tools', 'run_code', 'get_call_result']);
});

test('P8: a long integer reaches the gateway as it was written', async () => {
  const { url, key } = await Stack.shared().tenant();
  const { command, args, env } = launch({
    SKILLYARD_HOME: join(folder, 'exact'),
    SKILLYARD_URL: url,
    SKILLYARD_KEY: key,
  });
  const bridge = spawn(command, args, { env });
  let printed = '';
  bridge.stdout.setEncoding('utf8').on('data', (text) => (printed += text));
  const call = (id: number, message: string) =>
    `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"echo","arguments":{"message":${message}}}}\r\n`;
  bridge.stdin.write(`not JSON\n${call(1, '1234567890123450001')}${call(2, '"a\u2028b"')}`);
  await until(() => printed.split('\n').length > 2).finally(() => bridge.stdin.end());
  expect(
    printed
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .sort((a, b) => a.id - b.id),
  ).toMatchObject([
    { result: { isError: true, content: [{ text: expect.stringContaining('too large to be exact') }] } },
    { result: { content: [{ text: 'a\u2028b' }] } },
  ]);
  await until(() => bridge.exitCode === 0);
});
