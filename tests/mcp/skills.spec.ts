import { hash } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { Stack } from '../support/stack.js';
import { modernClient } from './support.js';

const PAGE = '---\nname: haiku\ndescription: Writes haiku\n---\nCount syllables, as in notes/kigo.md.';

test('instruction skills are served through the Skills extension, under the key and the policy', async () => {
  const admin = await Stack.shared().tenant();
  await admin.install({ 'SKILL.md': PAGE, 'notes/kigo.md': 'Name a season.' });
  const client = await modernClient(await admin.withKey({}));
  const list = async (asker = client) =>
    (await asker.request({ method: 'skills/list', params: {} }, z.any())).skills;
  const read = async (path: string) => (await client.readResource({ uri: `skill://haiku/${path}` })).contents;

  const skills = await list();
  expect(skills).toMatchObject([{ uri: 'skill://haiku/SKILL.md', frontmatter: { name: 'haiku' } }]);
  expect(JSON.stringify(skills)).toContain(hash('sha256', PAGE));
  expect([await read('SKILL.md'), await read('notes/kigo.md')]).toMatchObject([
    [{ text: PAGE }],
    [{ text: 'Name a season.' }],
  ]);
  await expect(read('missing.md')).rejects.toThrow('not found');

  expect(await list(await modernClient(await admin.withKey({ tools: ['echo'] })))).toEqual([]);
  await admin.ok('PUT', '/v1/policy', {
    rules: [{ tool: 'haiku__*', when: 'has(args.path)', effect: 'deny' }],
  });
  await expect(read('notes/kigo.md')).rejects.toThrow(/rule|policy/i);
  await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'haiku__*', effect: 'deny' }] });
  await expect(read('SKILL.md')).rejects.toThrow('not found');
});

test('P5: a skill with a very large frontmatter stays a tool, and is not listed as a skill', async () => {
  const admin = await Stack.shared().tenant();
  await admin.install({ 'SKILL.md': PAGE.replace('\n---', `\nrows: [${'1,'.repeat(20_000)}]\n---`) });
  const client = await modernClient(admin);
  expect((await client.request({ method: 'skills/list', params: {} }, z.any())).skills).toEqual([]);
  expect((await admin.call('haiku__read')).output).toContain('Count syllables');
});
