import { spawnSync } from 'node:child_process';
import { beforeAll, expect, test } from '@jest/globals';
import { Skillyard, unchecked } from '#shared/sdk';
import { Stack } from '../support/stack.js';

let client: Skillyard;

beforeAll(async () => {
  const { url, key } = await Stack.shared().tenant();
  client = new Skillyard({ url, key });
});

test('replies have their types, and a wrong path, parameter or body does not compile', () => {
  const { status, stdout } = spawnSync(
    process.execPath,
    ['node_modules/typescript-native/bin/tsc', '-p', 'tests/sdk/tsconfig.types.json'],
    { encoding: 'utf8' },
  );
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

test('JSON goes both ways, and a list is read across its pages', async () => {
  const create = (name: string) => client.post('/v1/keys', { body: { name, role: 'agent' } });
  const [first, second] = [await create('first'), await create('second')];
  expect(await client.delete('/v1/keys/{id}', { params: { id: first.id } })).toBeUndefined();

  const query = { limit: 1 };
  expect(await client.page('/v1/keys', { query })).toEqual({
    items: [expect.anything()],
    nextCursor: expect.any(String),
  });
  expect(await client.list('/v1/keys', { query })).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ id: first.id, revokedAt: expect.any(String) }),
      expect.objectContaining({ id: second.id, revokedAt: null }),
    ]),
  );
});

test('an upload comes back from a path that needs encoding', async () => {
  const params = { path: 'a b/100%2F ?#é$&{id}.txt' };
  const stored = await client.put('/v1/files/{path}', { params, body: new Blob(['hello']) });
  expect(stored).toMatchObject({ path: expect.stringContaining(params.path), size: 5 });
  expect(await (await client.send('GET', '/v1/files/{path}', { params })).text()).toBe('hello');
});

test('a parameter cannot lead to another route, or be left out', async () => {
  await client.post('/v1/skills', {
    body: { files: { 'SKILL.md': '---\nname: notes\ndescription: Notes.\n---\nWrite.' } },
  });
  expect(await client.list('/v1/skills/{name}/versions', { params: { name: 'notes' } })).toHaveLength(1);
  await expect(client.get('/v1/skills/{name}', { params: { name: 'notes/versions' } })).rejects.toMatchObject(
    {
      name: 'SkillyardError',
    },
  );
  for (const params of [{ name: '..' }, unchecked({})])
    await expect(client.get('/v1/skills/{name}', { params })).rejects.toMatchObject({
      status: 0,
      code: 'invalid_request',
    });
});

test('a stream of events resumes from the header that it is given', async () => {
  const readFirst = async (headers?: Record<string, string>) => {
    for await (const { data } of client.events('/v1/events', { query: { cursor: '0-0' }, headers }))
      return data;
  };
  await client.put('/v1/policy', { body: { rules: [{ tool: 'echo', effect: 'ask' }] } });
  for (const message of ['one', 'two'])
    await client.post('/v1/calls', { body: { tool: 'echo', args: { message }, waitMs: 0 } });
  const first = await readFirst();
  const next = await readFirst({ 'last-event-id': first!.id });
  expect(next!.id).not.toBe(first!.id);
});
