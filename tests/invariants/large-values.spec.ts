import { beforeAll, expect, test } from '@jest/globals';
import { upload } from '../marketplace/publisher.js';
import type { Api } from '../support/api.js';
import { Stack } from '../support/stack.js';

let admin: Api;

beforeAll(async () => {
  admin = await Stack.shared().tenant();
});

test('a page of large schedules ends early, and the next page goes on from there', async () => {
  for (const name of ['a', 'b', 'c', 'd']) {
    const task = { kind: 'task', name, tool: 'echo', args: { message: 'x'.repeat(750_000) }, repeat: '24h' };
    expect((await admin.send('POST', '/v1/schedules', task)).status).toBe(201);
  }
  const first = (await admin.send('GET', '/v1/schedules')).body;
  const second = (await admin.send('GET', `/v1/schedules?cursor=${first.nextCursor}`)).body;

  expect([first, second].map(({ items }) => items.map(({ name }: any) => name))).toEqual([
    ['d', 'c', 'b'],
    ['a'],
  ]);
  expect(second.nextCursor).toBeNull();
  expect((await admin.call('task_manager', { action: 'delete_all' })).data).toEqual({ deleted: 4 });
});

test("a tool's list of schedules ends once they take too much memory", async () => {
  const owner = await Stack.shared().tenant();
  for (const name of ['a', 'b']) {
    const args = { url: 'https://a.test/', method: 'POST', body: { rows: Array(200_000).fill({}) } };
    await owner.ok('POST', '/v1/schedules', {
      kind: 'task',
      name,
      tool: 'http_request',
      args,
      repeat: '24h',
    });
  }
  expect((await owner.call('task_manager', { action: 'list' })).output).toContain('These are the newest 1.');
  await owner.call('task_manager', { action: 'delete_all' });
});

test('a small manifest that makes a huge skill is refused', async () => {
  const endpoints = Array.from({ length: 200 }, (_, n) => ({ id: `e${n}`, url: 'https://a.test/' }));
  const manifest = { skill_id: 'huge', description: 'a'.repeat(200_000), endpoints };
  const reply = await admin.send('POST', '/v1/skills', {
    files: { 'manifest.json': JSON.stringify(manifest) },
  });

  expect(reply.status).toBe(413);
});

test("a sequence stores a large step, and refuses a step over a request's size", async () => {
  const steps = [
    { tool: 'echo', args: { message: { param: 'x' } } },
    { tool: 'echo', args: { a: { param: 'x' }, b: { param: 'x' } } },
  ];
  const inputSchema = { type: 'object', properties: { x: { type: 'string' } } };
  await admin.install({ 'sequence.json': { name: 'twice', description: 'Twice.', inputSchema, steps } });

  expect((await admin.call('twice', { x: 'a'.repeat(600_000) })).error).toMatchObject({ code: 'too_large' });
});

test("an edit is applied to a skill, but reveals nothing of a connector's files", async () => {
  await admin.install({ 'SKILL.md': '---\nname: notes\ndescription: Notes.\n---\nold\n' });
  const document = {
    openapi: '3.0.0',
    info: { title: 'shop', version: '1' },
    servers: [{ url: 'https://a.test' }],
    paths: { '/a': { get: { responses: {} } } },
  };
  await admin.install({
    'connector.json': { name: 'shop', documentUrl: 'https://a.test/doc?key=hunter2hunter2' },
    'openapi.json': document,
  });
  const propose = (args: object) => admin.call('self_improve', { action: 'propose', ...args });

  const edited = await propose({ skill: 'notes', file: 'SKILL.md', diff: '@@ -5 +5 @@\n-old\n+new\n' });
  expect(edited.data.evidence.diff).toContain('+new');
  for (const old_text of ['hunter2h', 'absent']) {
    const refused = await propose({ skill: 'shop', file: 'connector.json', old_text, new_text: 'a' });
    expect(refused.error).toMatchObject({ code: 'forbidden' });
  }
  await admin.install({ 'connector.json': { name: 'open' }, 'openapi.json': document });
  const change = { skill: 'open', file: 'openapi.json', old_text: '/a"', new_text: '/b"' };
  expect((await propose(change)).data.evidence.diff).toContain('/b');
});

test("a publication's form is read, and a missing part is named", async () => {
  const reply = await upload(admin, new Uint8Array(1), '', {});

  expect(reply.status).toBe(400);
  expect(JSON.stringify(reply.body)).toContain('signature is missing');
});
