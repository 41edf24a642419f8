import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { loadConfig } from '#platform/config';
import { pack, readSkillAt } from '#shared/formats';
import { scaffold } from '../../apps/cli/src/skills/scaffold.js';
import { trustingTenant } from '../sandbox/drivers.js';
import type { Api } from '../support/api.js';
import { runCli } from '../support/cli.js';
import { Stack } from '../support/stack.js';
import { startUpstream } from '../support/upstream.js';
import { writeFiles } from './support.js';

const root = mkdtempSync(join(tmpdir(), 'examples-'));
let admin: Api;

beforeAll(async () => {
  admin = await trustingTenant(Stack.shared());
});
afterAll(() => rmSync(root, { recursive: true }));

const cli = (args: string[], input?: string) =>
  runCli(args, { SKILLYARD_URL: admin.url, SKILLYARD_KEY: admin.key }, input);

async function ok(...args: string[]) {
  const { code, stdout, stderr } = await cli(args);
  if (code !== 0) throw new Error(`skillyard ${args.join(' ')}: ${stdout}${stderr}`);
  return stdout;
}

/** `skill new` copies the format's example, so this exercises both. */
async function create(format: any, name: string) {
  const folder = join(root, name);
  await scaffold(format, folder);
  return folder;
}

// Most tests go straight to the routes, since starting the CLI is slow.
const packFolder = async (folder: string) => pack(await readSkillAt(folder, loadConfig({})));
const add = async (folder: string) => admin.ok('POST', '/v1/skills', await packFolder(folder));

async function addAndTest(folder: string) {
  const [report] = await Promise.all([
    admin.ok('POST', '/v1/skills/test', await packFolder(folder)),
    add(folder),
  ]);
  expect(report).toMatchObject({ passed: true, output: expect.stringMatching(/1 passed|pass 1/) });
}

function edit(folder: string, file: string, from: string, to: string) {
  writeFiles(folder, { [file]: readFileSync(join(folder, file), 'utf8').replaceAll(from, to) });
}

test.each([
  [
    'feral-plugin',
    'units',
    'units:convert',
    { amount: 1, source: 'h', target: 'min' },
    '{"amount":60,"unit":"min"}',
  ],
  ['feral-impl', 'chores', 'chores:add', { task: 'sweep' }, '{"tasks":["sweep"]}'],
  ['wasp', 'sums', 'sums', { text: 'n\n1\n2\n6', column: 'n' }, 'count 3, sum 9, mean 3, median 2'],
])('the %s example passes its tests and runs', async (format, name, tool, args, output) => {
  await addAndTest(await create(format, name));
  expect((await admin.call(tool, args)).output).toBe(output);
});

test('the WASM example builds and runs', async () => {
  const folder = join(root, 'words');
  await ok('skill', 'new', folder, '--format', 'wasm');
  await expect(add(folder)).rejects.toThrow('Build it first');
  const PATH = resolve('node_modules/.bin') + delimiter + process.env.PATH;
  await promisify(execFile)('npm', ['run', 'build', '--no-update-notifier'], {
    cwd: folder,
    env: { ...process.env, PATH },
  });
  await add(folder);
  expect((await admin.call('words:count', { text: 'één twee\ndrie '.repeat(20_000) })).data).toEqual({
    words: 60_000,
    lines: 20_001,
  });
});

test('the OwliaBot example writes once it is approved', async () => {
  const page = await startUpstream((_, response) => response.end('<title>Owls</title>'));
  await addAndTest(await create('owliabot', 'later'));
  const held = await admin.call('later:save', { url: page.url }, { waitMs: 0 });
  await admin.ok('POST', `/v1/calls/${held.id}/approve`);
  await admin.ended(held);
  expect((await admin.call('later:list')).data).toEqual({ pages: [{ title: 'Owls', url: page.url }] });
});

test('the Agent Skills example runs its script', async () => {
  await add(await create('agent-skill', 'notes'));
  const { data } = await admin.call('notes:run', {
    script: 'scripts/group.py',
    args: ['2.0'],
    stdin: 'fix(ui): a\nfeat: b',
  });
  expect(data.stdout).toBe('# 2.0\n\n## Added\n- b\n\n## Fixed\n- a\n');
});

test('the Fliiq and FERAL examples work with secrets imported from a .env', async () => {
  const api = await startUpstream(() => ({ ok: true, ts: '1.5' }));
  const [slack, github] = await Promise.all([create('fliiq', 'post'), create('feral', 'bugs')]);
  edit(slack, 'main.py', 'https://slack.com', api.url);
  edit(github, 'manifest.json', 'https://api.github.com', api.url);
  const [added] = await Promise.all([ok('skill', 'add', slack), add(join(github, 'manifest.json'))]);
  expect(added).toContain('Missing secret: skillyard secret set SLACK_BOT_TOKEN');
  writeFiles(root, {
    '.env':
      '\ufeffexport SLACK_BOT_TOKEN="for slack"\r\n\r\n# note\r\nFERAL_KEY_bugs=for-github\r\nOTHER=1\r\n',
  });

  writeFiles(root, { 'cut.env': 'OTHER=a#b\nFERAL_KEY_bugs=whole\nSLACK_BOT_TOKEN=p4ss#word\n' });
  expect(await cli(['secret', 'import', '--yes', join(root, 'cut.env')])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('SLACK_BOT_TOKEN is ambiguous: its #'),
  });
  const declined = await cli(['secret', 'import', join(root, '.env')], 'n\n');
  expect(declined).toMatchObject({ code: 1, stderr: expect.stringContaining(api.host) });
  expect((await admin.get('/v1/secrets')).items).toEqual([]);
  expect(await cli(['secret', 'import', join(root, '.env')], 'y\n')).toMatchObject({
    stdout: 'Saved bugs, SLACK_BOT_TOKEN.\n',
    stderr: expect.stringContaining(`skillyard secret set bugs --host ${api.host} --expose`),
  });

  expect((await admin.call('post', { channel: '#a', text: 'b' })).data).toEqual({ ts: '1.5' });
  await admin.call('bugs:list', { owner: 'o', repo: 'r' });
  expect(api.requests).toMatchObject([
    { headers: { authorization: 'Bearer for slack' } },
    { url: '/repos/o/r/issues?state=open&per_page=5', headers: { authorization: 'Bearer for-github' } },
  ]);
});

test('a failing test fails `skill test`, and `skill check` installs nothing', async () => {
  const folder = await create('fliiq', 'unsure');
  edit(folder, 'test_main.py', 'match="channel_not_found"', 'match="something else"');
  const [tested, checked] = await Promise.all([cli(['skill', 'test', folder]), ok('skill', 'check', folder)]);
  expect(tested).toMatchObject({ code: 1, stdout: expect.stringContaining('1 failed, 1 passed') });
  expect(checked).toContain('Secret SLACK_BOT_TOKEN, for slack.com');
  expect((await admin.send('GET', '/v1/skills/unsure')).status).toBe(404);
});
