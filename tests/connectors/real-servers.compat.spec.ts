import { execFile, execFileSync } from 'node:child_process';
import { lookup } from 'node:dns/promises';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CreateMessageRequestSchema, ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { startPostgres } from '../../apps/cli/src/local/index.js';
import { modernClient, startMcpServer, v1Client } from '../mcp/support.js';
import { shell, trustingTenant } from '../sandbox/drivers.js';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { hasBubblewrap } from '../support/sandbox-drivers.js';
import { describeIf } from '../support/needs.js';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';

const RELEASE = '2026.8.31';
const PASSWORD = 'the-database-password';
const capabilities = { elicitation: {}, sampling: {} };
const folder = mkdtempSync(join(tmpdir(), 'servers-'));
const npx = (name: string, ...args: string[]) => ({
  command: 'npx',
  args: ['-y', `@modelcontextprotocol/server-${name}`, ...args],
});
const shared = { skillyard: { workspace: 'shared' } };

const FASTMCP = `
from mcp.server.mcpserver import MCPServer
server = MCPServer("sums")
@server.tool()
def add(a: int, b: int) -> int:
    """Adds."""
    return a + b
@server.prompt()
def explain(topic: str) -> str:
    return f"Explain {topic}."
@server.resource("sums://square/{n}")
def square(n: int) -> str:
    return str(n * n)
server.run()`;

// Under bubblewrap, a connector's packages are for this machine's Node and Python, so they also run outside it.
describeIf(hasBubblewrap, 'bubblewrap cannot make namespaces here')('servers from the registries', () => {
  let stack: Stack;
  let admin: Api;
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  let databaseUrl: string;

  beforeAll(async () => {
    const registry = new URL(execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }))
      .hostname;
    const free = await startUpstream();
    free.close();
    const { port } = new URL(free.url);
    databaseUrl = `postgresql://skillyard:${PASSWORD}@127.0.0.1:${port}/postgres`;
    // A cache of the registries may have a private address.
    const settings = {
      SKILLYARD_SANDBOX: 'bubblewrap',
      SKILLYARD_EGRESS_ALLOW: `127.0.0.1,${(await lookup(registry, 4)).address}`,
    };
    [stack, postgres] = await Promise.all([
      Stack.start({ ...settings, SKILLYARD_INSTALL_WAIT_MS: '300000' }),
      startPostgres(join(folder, 'data'), folder, [
        'listen_addresses=127.0.0.1',
        `port=${port}`,
        'fsync=off',
      ]),
    ]);
    admin = await trustingTenant(stack);
    await stack.waitForSandboxStatus();
  }, 180_000);
  afterAll(async () => {
    await Promise.all([stack.stop(), postgres.stop()]);
    rmSync(folder, { recursive: true, force: true });
  });

  test('one command imports a Claude Desktop file, keeps its credentials out of the files, and changes nothing again', async () => {
    const remote = await startMcpServer([{ name: 'ping' }], (token) => token === 'the-remote-token');
    const mcpServers = {
      everything: npx(`everything@${RELEASE}`),
      memory: { ...npx(`memory@${RELEASE}`), env: { MEMORY_FILE_PATH: '/data/memory.jsonl' } },
      filesystem: { ...npx(`filesystem@${RELEASE}`, '/data'), ...shared },
      postgres: npx('postgres@0.6.2', databaseUrl),
      time: { command: 'uvx', args: ['mcp-server-time', '--local-timezone=UTC'] },
      git: { command: 'uvx', args: ['mcp-server-git'], ...shared },
      remote: { url: remote.url, headers: { Authorization: 'Bearer ${REMOTE_TOKEN}', 'X-Team': 'red' } },
      boxed: { command: 'docker', args: ['run', 'image'] },
    };
    const file = join(folder, 'claude_desktop_config.json');
    writeFileSync(file, `\ufeff${JSON.stringify({ mcpServers }, null, 2).replaceAll('\n', '\r\n')}`);
    const run = () =>
      runCli(['connector', 'import', file], {
        SKILLYARD_URL: admin.url,
        SKILLYARD_KEY: admin.key,
        REMOTE_TOKEN: 'the-remote-token',
      });

    const first = await run();
    expect(
      first.stdout
        .split('\n')
        .map((line) => line.replace(/, with \d+ tools\..*|(?<=runs a container).*/, '')),
    ).toEqual([
      ...Object.keys(mcpServers)
        .slice(0, -1)
        .map((name) => `Installed ${name}`),
      'boxed failed: It runs a container',
      '',
    ]);
    expect(first.stderr).toMatch(/postgres_ARG_\d\. The server's code will see it/);
    expect((await admin.call('remote__ping')).status).toBe('succeeded');
    const stored = await stack.sql(
      `SELECT encode(content, 'escape') FROM skill_files WHERE path NOT LIKE '.skillyard/%'`,
    );
    expect(JSON.stringify([stored, first])).not.toMatch(new RegExp(`${PASSWORD}|the-remote-token`));

    const audit = async () => (await admin.get('/v1/audit?limit=1')).items[0].seq;
    const before = await audit();
    expect((await run()).stdout.match(/was already installed/g)).toHaveLength(7);
    expect(await audit()).toBe(before);
    await (await v1Client(admin)).listTools();
    expect((await admin.get('/v1/instances')).items).toEqual([]);
  }, 600_000);

  /** Unpacks a connector's packages, and gives the variables with which programs find them. */
  async function unpackPackages(name: string) {
    const home = mkdtempSync(join(folder, name));
    const parts = await stack.sql(
      `SELECT content FROM skill_files JOIN skills USING (tenant_id, digest) WHERE name = $1 AND skill_files.path LIKE '.skillyard/%' ORDER BY position`,
      [name],
    );
    execFileSync('tar', ['-xz', '-C', home], { input: Buffer.concat(parts.map(({ content }) => content)) });
    const PATH = `${home}/skill/node_modules/.bin:${home}/python/bin:${process.env.PATH}`;
    return { PATH, PYTHONUSERBASE: `${home}/python` };
  }

  /** The server as a client would start it, from the same packages. */
  async function connectDirectly(name: string, command: string, args: string[], env: object) {
    const packages = await unpackPackages(name);
    const client = new Client({ name: 'test', version: '1' }, { capabilities });
    await client.connect(
      new StdioClientTransport({
        command,
        args,
        env: { ...packages, ...env },
        stderr: 'ignore',
      }),
    );
    return client;
  }

  function answerRequests(client: any, isModern = false) {
    client.setRequestHandler(isModern ? 'elicitation/create' : ElicitRequestSchema, () => ({
      action: 'accept',
      content: { name: 'Ada' },
    }));
    client.setRequestHandler(isModern ? 'sampling/createMessage' : CreateMessageRequestSchema, () => ({
      role: 'assistant',
      model: 'test',
      content: { type: 'text', text: 'Sampled.' },
    }));
    return client;
  }

  type Session = (
    call: (name: string, args?: object) => Promise<unknown>,
    client: any,
    prefix: string,
  ) => Promise<unknown>;

  async function observe(client: any, prefix: string, session: Session) {
    const call = async (name: string, args = {}) => {
      const {
        content,
        structuredContent,
        isError = false,
      } = await client.callTool({ name: prefix + name, arguments: args });
      return { content, structuredContent, isError };
    };
    const { tools } = await client.listTools();
    const described = tools
      .filter(({ name }: any) => name.startsWith(prefix))
      .map(({ name, title, description, inputSchema }: any) => [
        name.slice(prefix.length),
        {
          title,
          description,
          arguments: Object.keys(inputSchema.properties ?? {}),
          required: inputSchema.required ?? [],
        },
      ]);
    return { tools: Object.fromEntries(described), answers: await session(call, client, prefix) };
  }

  /** Gives one session to the server directly, and through Skillyard from the 1.x and 2.x clients. */
  async function compare(name: string, [command, ...args]: string[], session: Session, env = {}) {
    const direct = answerRequests(await connectDirectly(name, command!, args, env));
    const expected = await observe(direct, '', session).finally(() => direct.close());
    const user = (id: string) => ({
      capabilities,
      headers: ['memory', 'everything'].includes(name) ? { 'skillyard-user': id } : {},
    });
    const clients = [
      answerRequests(await v1Client(admin, user('old'))),
      answerRequests(await modernClient(admin, user('new')), true),
    ];
    // The folder that stands for /data outside the sandbox.
    const moved = JSON.parse(JSON.stringify(expected).replaceAll(join(folder, 'work'), '/data'));
    for (const client of clients)
      expect(JSON.parse(JSON.stringify(await observe(client, `${name}__`, session)))).toMatchObject(moved);
    return moved.answers;
  }

  test('server-everything', async () => {
    const answers = await compare('everything', ['mcp-server-everything'], async (call, client, prefix) => {
      const ref = { type: 'ref/prompt', name: `${prefix}completable-prompt` };
      const resources = (await client.listResources()).resources.filter(({ uri }: any) =>
        uri.startsWith('demo:'),
      );
      return [
        await call('echo', { message: 'hi' }),
        await call('get-tiny-image'),
        await call('get-annotated-message', { messageType: 'error', includeImage: true }),
        await call('get-resource-links', { count: 2 }),
        await call('get-structured-content', { location: 'Chicago' }),
        await call('trigger-sampling-request', { prompt: 'Say it.' }),
        await call('trigger-elicitation-request'),
        (await client.getPrompt({ name: `${prefix}args-prompt`, arguments: { city: 'Oslo' } })).messages,
        (await client.complete({ ref, argument: { name: 'department', value: 'E' } })).completion,
        resources,
        (await client.readResource({ uri: resources[0].uri })).contents,
      ];
    });
    expect(JSON.stringify(answers)).toMatch(/Sampled\..*Ada.*Oslo.*Engineering/);
    // It runs only as a task.
    expect((await admin.call('everything__simulate-research-query', { topic: 'owls' })).output).toContain(
      'owls',
    );
  }, 180_000);

  test('server-memory, with reads at once', async () => {
    const entities = [{ name: 'Ada', entityType: 'person', observations: ['Wrote a program.'] }];
    const answers = await compare(
      'memory',
      ['mcp-server-memory'],
      async (call) => [
        await call('create_entities', { entities }),
        await Promise.all([call('read_graph'), call('read_graph')]),
      ],
      { MEMORY_FILE_PATH: join(folder, 'memory.jsonl') },
    );
    expect(answers[1].map(({ structuredContent }: any) => structuredContent.entities)).toEqual([
      entities,
      entities,
    ]);
  }, 180_000);

  test('server-filesystem and mcp-server-git, on the workspace', async () => {
    const work = join(folder, 'work');
    const setUp = 'git init -qb main repository && seq 5000 > repository/numbers.txt';
    mkdirSync(work);
    execFileSync('sh', ['-c', setUp], { cwd: work });
    await shell(admin, setUp);
    const at = (prefix: string) => `${prefix ? '/data' : work}/repository`;

    const [read, refused] = await compare(
      'filesystem',
      ['mcp-server-filesystem', work],
      async (call, _, prefix) => [
        await call('read_text_file', { path: `${at(prefix)}/numbers.txt` }),
        await call('read_text_file', { path: '/etc/hostname' }),
      ],
    );
    expect([read.content[0].text.endsWith('\n5000\n'), refused.isError]).toEqual([true, true]);
    const status = await compare('git', ['python3', '-m', 'mcp_server_git'], (call, _, prefix) =>
      call('git_status', { repo_path: at(prefix) }),
    );
    expect(status.content[0].text).toContain('numbers.txt');
  }, 180_000);

  test('mcp-server-time', async () => {
    const converted = await compare(
      'time',
      ['python3', '-m', 'mcp_server_time', '--local-timezone=UTC'],
      (call) =>
        call('convert_time', { source_timezone: 'UTC', time: '12:00', target_timezone: 'Asia/Tokyo' }),
    );
    expect(converted.content[0].text).toContain('21:00');
  }, 180_000);

  test('a Postgres server over a TCP grant', async () => {
    const answer = await compare('postgres', ['mcp-server-postgres', databaseUrl], (call) =>
      call('query', { sql: 'SELECT 6 * 7 AS n' }),
    );
    expect(JSON.parse(answer.content[0].text)).toEqual([{ n: 42 }]);
  }, 180_000);

  test("a server on the Python SDK's FastMCP interface", async () => {
    const mcp = { command: 'python3', args: ['server.py'] };
    await admin.install({
      'connector.json': { name: 'sums', mcp },
      'server.py': FASTMCP,
      'requirements.txt': 'mcp==2.4.1',
    });
    const answers = await compare('sums', ['python3', '-c', FASTMCP], async (call, client, prefix) => [
      await call('add', { a: 2, b: 3 }),
      (await client.getPrompt({ name: `${prefix}explain`, arguments: { topic: 'sums' } })).messages,
      (await client.readResource({ uri: 'sums://square/7' })).contents,
    ]);
    expect(JSON.stringify(answers)).toMatch(/"result":5.*Explain sums.*49/);
  }, 300_000);

  test('the Python client, with each server', async () => {
    const work = join(folder, 'work');
    const call = (name: string, args = {}) => ['call_tool', `PREFIX${name}`, args];
    const entities = [{ name: 'Bo', entityType: 'person', observations: [] }];
    const sessions: [name: string, argv: string[], requests: unknown[], seen: string][] = [
      [
        'everything',
        ['mcp-server-everything'],
        [
          call('get-tiny-image'),
          call('get-structured-content', { location: 'Chicago' }),
          ['get_prompt', 'PREFIXargs-prompt', { city: 'Oslo' }],
          ['read_resource', 'demo://resource/static/document/architecture.md'],
        ],
        'Oslo',
      ],
      ['memory', ['mcp-server-memory'], [call('create_entities', { entities }), call('read_graph')], 'Bo'],
      [
        'filesystem',
        ['mcp-server-filesystem', work],
        [call('list_directory', { path: 'ROOT/repository' })],
        'numbers.txt',
      ],
      [
        'git',
        ['python3', '-m', 'mcp_server_git'],
        [call('git_status', { repo_path: 'ROOT/repository' })],
        'numbers.txt',
      ],
      [
        'time',
        ['python3', '-m', 'mcp_server_time', '--local-timezone=UTC'],
        [call('convert_time', { source_timezone: 'UTC', time: '12:00', target_timezone: 'Asia/Tokyo' })],
        '21:00',
      ],
      ['postgres', ['mcp-server-postgres', databaseUrl], [call('query', { sql: 'SELECT 6 * 7 AS n' })], '42'],
      [
        'sums',
        ['python3', '-c', FASTMCP],
        [call('add', { a: 2, b: 3 }), ['read_resource', 'sums://square/7']],
        '49',
      ],
    ];
    const withClient = { env: await unpackPackages('sums') };
    const run = async (given: object, prefix: string, root: string) => {
      const json = JSON.stringify(given).replaceAll('PREFIX', prefix).replaceAll('ROOT', root);
      return (await promisify(execFile)('python3', ['tests/connectors/mcp_client.py', json], withClient))
        .stdout;
    };
    for (const [name, [command, ...args], requests, seen] of sessions) {
      const env = { ...(await unpackPackages(name)), MEMORY_FILE_PATH: join(folder, 'python.jsonl') };
      const [direct, relayed] = await Promise.all([
        run({ stdio: { command, args, env }, requests }, '', work),
        run({ url: `${admin.url}/mcp`, key: admin.key, requests }, `${name}__`, '/data'),
      ]);
      expect(direct).toContain(seen);
      expect(JSON.parse(relayed)).toEqual(JSON.parse(direct));
    }
  }, 600_000);
});
