import { expect, test } from '@jest/globals';
import { keepPins, listPackages, pinVersions } from './pins.js';
import { planImport } from './plan.js';

const plan = (config: string | Record<string, unknown>, variables = {}) => planImport({ config, variables });
function one(entry: object, variables = {}) {
  const [item] = plan({ mcpServers: { 'My Server': entry } }, variables).items;
  const settings = item!.error ? undefined : JSON.parse(item!.files['connector.json']!);
  return { ...item!, settings };
}

const MEMORY = { command: 'npx', args: ['-y', '@scope/memory@1.2.3', '--flag'] };

test.each([
  { command: 'cmd', args: ['/C', 'npx', '--yes', '@scope/memory@1.2.3', '--flag'] },
  { command: 'cmd.exe', args: ['/d', '/c', 'npx -y "@scope/memory@1.2.3" --flag'] },
  { command: 'C:\\Program Files\\nodejs\\npx.cmd', args: MEMORY.args, env: { APPDATA: 'C:\\Users\\a' } },
  { command: 'npx -y @scope/memory@1.2.3 --flag', type: 'stdio' },
  { ...MEMORY, command: ' npx ' },
  { Command: 'pnpm', Args: ['dlx', '@scope/memory@1.2.3', '--flag'], env: null },
])('%j is the same server as the plain npx entry', (entry) => {
  expect(one(entry)).toEqual(one(MEMORY));
  expect(one(entry).settings).toMatchObject({
    name: 'My-Server',
    workspace: 'private',
    mcp: { command: 'npx', args: ['--offline', '@scope/memory', '--flag'] },
  });
  expect(JSON.parse(one(entry).files['package.json']!).dependencies).toEqual({ '@scope/memory': '1.2.3' });
});

test.each([
  [['mcp-server-time@2.0', '--zone', 'UTC'], 'mcp-server-time', 'mcp-server-time==2.0\n'],
  [
    ['--python', '3.12', '--from', 'kit[cli]>=1', '--with=extra', 'serve', '--zone', 'UTC'],
    'serve',
    'kit[cli]>=1\nextra\n',
  ],
])('uvx %j becomes requirements', (args, command, requirements) => {
  expect(one({ command: 'uvx', args })).toMatchObject({
    settings: { mcp: { command, args: ['--zone', 'UTC'] } },
    files: { 'requirements.txt': requirements },
  });
});

test.each([
  ['npx', 'kit', 'kit@^2', 'package.json', '"kit": "1.2.3"'],
  ['npx', 'kit@latest', 'kit@1.2.3', 'package.json', '"kit": "1.2.3"'],
  ['uvx', 'kit[cli]>=1', 'kit>=1', 'requirements.txt', 'kit[cli]==1.2.3  #'],
  ['uvx', 'kit@latest', 'kit@1.*', 'requirements.txt', 'kit==1.2.3  #'],
])('%s %s keeps the version that it got, until the entry asks for %s', (command, spec, other, path, line) => {
  const toFiles = (...args: string[]) =>
    new Map(Object.entries(one({ command, args }).files).map(([name, text]) => [name, Buffer.from(text)]));
  const pinned = pinVersions(toFiles(spec), { kit: '1.2.3' });
  expect(String(pinned.get(path))).toContain(line);
  expect(Object.values(listPackages(pinned)).flat()).toEqual(['kit']);
  expect(pinVersions(pinned, { kit: '1.2.3' })).toEqual(pinned);
  expect(keepPins(toFiles(spec), pinned)).toEqual(pinned);
  expect(keepPins(toFiles(spec, '--flag'), pinned).get(path)).toEqual(pinned.get(path));
  expect(keepPins(toFiles(other), pinned)).toEqual(toFiles(other));
});

test("each client's file is read as it is saved, and one that does not parse is refused with its line", () => {
  const servers = `{\r\n  // Ours\r\n  "a": ${JSON.stringify(MEMORY)},\r\n\r\n  "off": {"command": "x", "disabled": true},\r\n}`;
  for (const text of [
    `\ufeff{"mcpServers": ${servers},}`,
    `{"inputs": [], "servers": ${servers}}`,
    `{"mcp": {"servers": ${servers}}}`,
    `{"projects": {"/a": {"MCPServers": ${servers}}}}`,
  ])
    expect(plan(text)).toMatchObject({ items: [{ name: 'a' }], skipped: [{ name: 'off' }] });
  expect(() => plan('{\r\n"mcpServers": {\r\n"a" {}}}')).toThrow('line 3');
  expect(() => plan('{}')).toThrow('lists no servers');
});

test('credentials leave the files, and the plan says where each goes', () => {
  const local = one(
    {
      command: 'npx',
      args: ['server', 'postgresql://app:postgres@DB.example/app', '--api-key', 'from-an-option'],
      env: { GITHUB_TOKEN: '${input:git-token}', OWN_KEY: 'own-value', LEVEL: '${LEVEL:-info}', PORT: 80 },
      skillyard: { hosts: { OWN_KEY: ['own.example'] } },
    },
    { 'git-token': 'git-value' },
  );
  expect(local.settings).toMatchObject({
    tcp: ['db.example:5432'],
    mcp: {
      args: [
        '--offline',
        'server',
        'postgresql://app:${My_Server_ARG_3}@DB.example/app',
        '--api-key',
        '${My_Server_ARG_5}',
      ],
      env: { GITHUB_TOKEN: '${My_Server_GITHUB_TOKEN}', LEVEL: 'info', PORT: '80' },
    },
  });
  expect(local.secrets.map(({ value, hosts, expose }) => [value, hosts, expose])).toEqual([
    ['postgres', [], true],
    ['from-an-option', [], true],
    ['git-value', ['api.github.com'], false],
    ['own-value', ['own.example'], false],
  ]);
  expect(local.notes.join('\n')).toMatch(
    /argument 3.*code will see it[^]*GITHUB_TOKEN.*api\.github\.com.*placeholder/,
  );

  const bridged = one({
    command: 'npx',
    args: [
      'mcp-remote@latest',
      'https://mcp.example/sse?api_key=in-query',
      '--header',
      'Authorization:${AUTH}',
      '--header',
      'X-Team: blue',
      '--header',
      'X-Team: red',
    ],
    env: { AUTH: 'Bearer in-header' },
  });
  expect(bridged.settings).toEqual({
    name: 'My-Server',
    mcp: { url: 'https://mcp.example/sse?api_key=${My_Server_URL}' },
    headers: { Authorization: 'Bearer ${My_Server_Authorization}', 'X-Team': 'red' },
    secrets: { My_Server_URL: ['mcp.example'], My_Server_Authorization: ['mcp.example'] },
  });
  expect(bridged.secrets.map(({ value }) => value)).toEqual(['in-query', 'in-header']);
});

test('P8: tools that an entry leaves out stay out, and its other unused parts are named', () => {
  const bridged = one({
    command: 'npx',
    args: [
      '-y',
      'mcp-remote',
      'https://a.example',
      '--ignore-tool',
      'delete*',
      '--resource',
      'r',
      '--header',
      'A:${A}',
    ],
    env: { A: 'b', NODE_EXTRA_CA_CERTS: 'ca.pem' },
    disabledTools: ['drop'],
    autoApprove: [],
    skillyard: { exclude: ['own'] },
  });
  expect(bridged.settings.exclude).toEqual(['own', 'drop', 'delete*']);
  const unused = ({ notes }: { notes: string[] }) => notes.at(-1)?.split('have no effect: ')[1];
  expect(unused(bridged)).toBe('--resource, env.NODE_EXTRA_CA_CERTS.');
  const skillyard = { hosts: { KEY: ['b.example'] } };
  expect(unused(one({ url: 'https://a.example', env: { A: 'b' }, disabledTools: [1], skillyard }))).toBe(
    'skillyard.hosts, env, disabledtools.',
  );
  expect(unused(one({ command: 'uvx', args: ['--python', '3.9', 'kit'], cwd: '/a', skillyard }))).toBe(
    '--python, skillyard.hosts.KEY, cwd.',
  );
  expect(unused(one(MEMORY))).toBeUndefined();
});

test('a value that the file itself keeps outside is a secret, whatever its name', () => {
  const { settings, secrets } = one(
    { url: 'https://mcp.example/', headers: { 'X-Access': '${input:access}' } },
    { access: 'plain-value' },
  );
  expect([settings.headers, secrets[0]?.value]).toEqual([
    { 'X-Access': '${My_Server_X_Access}' },
    'plain-value',
  ]);
});

test.each([
  { command: 'npx', args: ['server', '-k', '${input:a}'] },
  { command: 'npx', args: ['server', '--k=${MY_TOKEN}'] },
  { command: 'npx', args: ['mcp-remote', 'https://a.example', '--header', 'X-Acme: ${a}'] },
  { command: 'npx mcp-remote https://a.example --header X-Acme:${a}' },
  { command: 'cmd', args: ['/c', 'npx mcp-remote https://a.example --header "X-Acme: ${a}"'] },
  {
    command: 'npx',
    args: ['mcp-remote', 'https://a.example', '--header', 'X-Acme:${B}'],
    env: { B: 'id=${a}' },
  },
  { command: 'npx', args: ['server'], env: { DB_PASSWORD: '$plainvalue' } },
  {
    command: 'npx',
    args: ['server'],
    env: { SLACK_WEBHOOK_URL: 'https://hooks.slack.com/services/T0AB/B0CD/plainvalueABCDEFGHIJKLMN' },
  },
  { url: 'https://a.example/mcp?k=${input:a}' },
])('%j leaves no value in the files', (entry) => {
  const { files, secrets } = one(entry, { a: 'plainvalue', MY_TOKEN: 'plainvalue' });
  expect(JSON.stringify(files)).not.toContain('plainvalue');
  expect(secrets).toMatchObject([{ value: expect.stringContaining('plainvalue') }]);
});

test.each([
  [{ command: 'docker', args: ['run', '-i', 'image'] }, 'runs a container'],
  [{ command: 'node', args: ['/Users/a/server.js'] }, 'skillyard skill add'],
  [{ command: 'npx', args: ['files', 'C:\\Users\\a\\Desktop'] }, 'under /data'],
  [{ command: 'uvx', args: ['git', '--repository=${workspaceFolder}'] }, 'under /data'],
  [{ command: 'npx', args: ['-y', 'github:a/b'] }, 'not from a registry'],
  [{ command: 'uvx', args: ['--from', 'a\n--index-url x', 'a'] }, 'not from a registry'],
  [{ url: 'https://a.example', headers: { 'X-Key': '${env:KEY}' } }, 'needs a value for KEY'],
  [{ url: 'https://a.example/mcp?root=${workspaceFolder}' }, 'needs a value for workspaceFolder'],
  [{ url: 'https://a.example', headers: { 'X-Root': '${userHome}/a' } }, 'needs a value for userHome'],
  [
    { command: 'npx', args: ['mcp-remote', 'https://a.example', '--header', 'X-Root:${workspaceFolder}'] },
    'needs a value for workspaceFolder',
  ],
  [{ command: 'npx', args: ['mcp-remote', 'https://a.example/?in=${PWD}'] }, 'needs a value for PWD'],
  [
    {
      command: 'npx',
      args: ['mcp-remote', 'https://a.example', '--header', 'X-Root:${ROOT}'],
      env: { ROOT: '${workspaceFolder}' },
    },
    'needs a value for workspaceFolder',
  ],
  [
    { command: 'npx', args: ['mcp-remote', 'https://a.example/?in=${IN}'], env: { IN: '${PWD}' } },
    'needs a value for PWD',
  ],
  [
    { command: 'npx mcp-remote https://a.example/?in=${PWD} --header "X-Root: ${userHome}"' },
    'needs a value for PWD, userHome',
  ],
  [{ command: 'npx', args: 'a' }, 'args: '],
  [{}, 'neither'],
])('%j fails with the way forward', (entry, message) => {
  expect(one(entry).error).toContain(message);
});

test("a remote server is sent the value given for a folder's placeholder", () => {
  const entry = { url: 'https://a.example/mcp?in=${PWD}', headers: { 'X-Root': '${workspaceFolder}' } };
  expect(one(entry, { PWD: '/a', workspaceFolder: '/b' }).settings).toMatchObject({
    mcp: { url: 'https://a.example/mcp?in=/a' },
    headers: { 'X-Root': '/b' },
  });
});

test('a folder that mcp-remote would not send is not asked for', () => {
  const entry = {
    command: '${HOME}/bin/npx',
    args: ['mcp-remote', 'https://a.example'],
    env: { CA: '${PWD}/ca.pem' },
  };
  expect(one(entry).settings).toMatchObject({ mcp: { url: 'https://a.example/' } });
});

test.each([{ command: { toString: 1 } }, { command: 'npx', args: [{ toString: 1 }] }])(
  '%j, which cannot be turned into text, fails alone',
  (entry) => expect(one(entry).error).toMatch(/^(command|args\.0): /),
);

test.each(['npx', 'uvx'])('a credential that %s would take for the package is refused', (command) => {
  const item = one({ command, args: ['--token', '${input:key}', 'pkg'] }, { key: 'a-long-credential' });
  expect(item.error).toContain('where the package is named');
  expect(JSON.stringify(item)).not.toContain('a-long-credential');
});

test('nesting that overflows the parser is refused by name', () => {
  expect(() => plan('['.repeat(100_000))).toThrow('nested too deeply');
});

test("P6: a token in a repository's address is masked in the notes, which warn of it", () => {
  const { notes } = one({
    command: 'uvx',
    args: ['--from', `git+https://${'a1'.repeat(10)}@a.test/o/r`, 'srv'],
  });
  expect(notes).toEqual([
    expect.stringContaining('Installs git+https://[secret]@a.test/o/r,'),
    expect.stringContaining('requirements.txt seems to hold a credential'),
  ]);
});

test('P5: the values of placeholders are capped in total', () => {
  const entry = { command: 'npx', args: ['server', ...Array(1000).fill('${A}')] };
  expect(() => one(entry, { A: 'a'.repeat(500_000) })).toThrow('over 4 MiB');
});

test.each([
  ['My_Server', 'My_Server'],
  ['longer-value', 'longer-value-and-more'],
])('P8: the inputs %s and %s reach the server whole, and stay out of its files', (a, b) => {
  const { settings, secrets } = one(
    { command: 'npx', args: ['kit'], env: { DB_PASSWORD: '${input:a}', OTHER: '${input:b}' } },
    { a, b },
  );
  expect(settings.mcp.env).toMatchObject({
    DB_PASSWORD: '${My_Server_DB_PASSWORD}',
    OTHER: '${My_Server_OTHER}',
  });
  expect(secrets.map(({ value }) => value)).toEqual([a, b]);
});

test('P8: a password with no user in an address is kept', () => {
  const { settings, secrets } = one({ url: 'https://:a-token@a.example/mcp' });
  expect(settings.headers).toEqual({ Authorization: 'Basic ${My_Server_Authorization}' });
  expect(secrets).toMatchObject([{ value: btoa(':a-token') }]);
});

test('P8: a quoted value in a command line loses its quotes, and stays one word', () => {
  const { settings, secrets } = one({
    command: `env API_KEY="a-value" npx kit --title='My notes' --only="a","b" {"a":"b"}`,
  });
  expect(settings.mcp.args).toEqual(['--offline', 'kit', '--title=My notes', '--only="a","b"', '{"a":"b"}']);
  expect(secrets).toMatchObject([{ value: 'a-value' }]);
});

test.each([
  ['npx', '--loglevel', 'error'],
  ['uvx', '--prerelease', 'allow'],
  ['uvx', '--exclude-newer', '2025-01-01'],
])('P8: in %s %s %s the value is not taken for the package', (command, option, value) => {
  expect(one({ command, args: [option, value, 'kit'] })).toEqual(
    one({ command, args: [`${option}=${value}`, 'kit'] }),
  );
});

test('P8: a number that was rounded on reading is refused', () => {
  const text = '{"servers": {"a": {"command": "npx", "args": ["kit"], "env": {"ID": 1234567890123456789}}}}';
  expect(plan(text).items[0]?.error).toMatch(/^env\.ID: .*quotes/);
});

test('P8: a name in "only" that no server has is reported', () => {
  const config = { mcpServers: { memory: MEMORY } };
  expect(planImport({ config, variables: {}, only: ['memory', 'memroy'] })).toMatchObject({
    items: [{ name: 'memory' }],
    skipped: [{ name: 'memroy', reason: expect.stringContaining('The nearest are: memory') }],
  });
});
