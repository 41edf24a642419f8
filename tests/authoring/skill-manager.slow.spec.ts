import { beforeAll, expect, test } from '@jest/globals';
import type { Api } from '../support/api.js';
import { revokeWhileStoring } from '../support/revocation.js';
import { Stack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = Stack.shared();
beforeAll(() => stack.waitForSandboxStatus(), 900_000);

const manage = (api: Api, action: string, name?: string, rest: object = {}) =>
  api.call('skill_manager', { action, name, ...rest }, { waitMs: 60_000 });
const answering = (expression: string) =>
  `return SkillResult(skill_name=_skill_name, success=True, output=${expression})`;

test('a skill made from the body of execute is callable at once, and can be edited, toggled and deleted', async () => {
  const admin = await stack.tenant();
  const code = `\r\n    word = kwargs["word"]\r\n    ${answering('word.upper()')}`;
  expect(
    await manage(admin, 'create', 'Shout It', { description: 'Says "it"\nloudly', params: 'word, ', code }),
  ).toMatchObject({
    status: 'succeeded',
    tier: 'PRIVILEGED',
    output: expect.not.stringContaining('no effect'),
  });
  expect((await admin.call('shout_it', { word: 'hi' })).output).toBe('HI');

  await manage(admin, 'edit', 'shout_it', { description: 'Louder' });
  await manage(admin, 'edit', 'shout_it', { code: answering('kwargs["word"] + "!"') });
  expect((await admin.call('shout_it', { word: 'hi' })).output).toBe('hi!');
  expect((await manage(admin, 'edit', 'shout_it', { code: 'return (' })).error.code).toBe('invalid_skill');

  await manage(admin, 'toggle', 'shout_it');
  expect((await admin.send('POST', '/v1/calls', { tool: 'shout_it' })).status).toBe(404);
  expect((await manage(admin, 'list')).data.skills).toMatchObject([
    { description: 'Louder', enabled: false },
  ]);
  expect((await manage(admin, 'toggle', 'shout_it')).data.enabled).toBe(true);
  await manage(admin, 'delete', 'shout_it');
  expect((await manage(admin, 'list')).data.skills).toEqual([]);
  expect((await admin.get('/v1/drafts')).items).toEqual([]);
}, 120_000);

test('code may be a whole class, and instructions alone make a skill to read', async () => {
  const admin = await stack.tenant();
  const code = `
class Clip(SkillBase):
    def definition(self):
        return SkillDefinition(name='clip', parameters=[SkillParameter(name='size', type='integer')])

    async def execute(self, size: int) -> SkillResult:
        return SkillResult(output='abcdef'[:size])
`;
  expect((await manage(admin, 'create', 'clip', { code, description: 'Clips', params: 'a' })).note).toContain(
    'ignored: description, params.',
  );
  expect((await admin.call('clip', { size: 2 })).output).toBe('ab');
  await manage(admin, 'create', 'tone', { description: 'Style: ours', instructions: 'Be brief.' });
  const { data, note } = await manage(admin, 'edit', 'tone', { instructions: 'Be kind.', params: 'a' });
  expect(note).toContain('ignored: params.');
  expect((await admin.call(data.tools[0].name)).output).toContain('Be kind.');
}, 120_000);

test('it is no way round review', async () => {
  const admin = await stack.tenant();
  await admin.ok('PUT', '/v1/secrets/BILLING_KEY', { value: 'a real value', hosts: ['127.0.0.1:1'] });
  const held = await manage(admin, 'create', 'reader', {
    code: `import os\n${answering('os.environ["BILLING_KEY"]')}`,
  });
  expect(held.error).toMatchObject({
    code: 'review_required',
    message: expect.stringContaining('BILLING_KEY'),
  });
  expect((await admin.send('POST', '/v1/calls', { tool: 'reader' })).status).toBe(404);
  await admin.ok('POST', '/api/skills/approve', { skill_id: 'reader' });
  expect((await admin.call('reader')).status).toBe('succeeded');

  const wider = { code: answering('"http://127.0.0.1:2/"') };
  await manage(admin, 'create', 'plain', { code: answering('"x"') });
  expect((await manage(admin, 'edit', 'plain', wider)).error.code).toBe('review_required');
  await manage(admin, 'delete', 'plain');
  expect((await manage(admin, 'create', 'plain', wider)).error.code).toBe('review_required');
}, 120_000);

test("it leaves built-ins, existing skills and other tenants' alone, and a user's key changes nothing", async () => {
  const [admin, other] = [await stack.tenant(), await stack.tenant()];
  const instructions = 'Read this.';
  await manage(admin, 'create', 'mine', { instructions });
  const user = await admin.withKey({ maxTier: 'PRIVILEGED', user: 'ada' });
  const calls = [
    await manage(admin, 'create', 'calculate', { code: answering('"1"') }),
    await manage(admin, 'delete', 'calculate'),
    await manage(admin, 'create', 'mine', { instructions: 'Other.' }),
    await manage(other, 'edit', 'mine', { instructions }),
    await manage(user, 'delete', 'mine'),
    await manage(admin, 'create', 'empty'),
  ];
  expect(calls.map(({ error }) => error?.code)).toEqual([
    'conflict',
    'not_found',
    'stale_base',
    'not_found',
    'forbidden',
    'invalid_arguments',
  ]);
}, 120_000);

test('P8: a draft whose approver is revoked meanwhile stays in the queue', async () => {
  const owner = await stack.tenant();
  for (const expression of ['1 + 1', '2 * 5', '9 - 2']) {
    const { data } = await owner.call('calculate', { expression }, { session: expression });
    await owner.call('echo', { message: `Total: ${data.value}` }, { session: expression });
  }
  const { id, name } = await until(async () => (await owner.get('/v1/drafts')).items[0]);
  const { body } = await revokeWhileStoring(stack, owner, '/api/skills/approve', { skill_id: id });
  expect(body).toMatchObject({ registered: false, error: expect.stringContaining('revoked') });
  expect((await owner.send('GET', `/v1/skills/${name}`)).status).toBe(404);
  expect((await owner.get('/v1/drafts')).items).toMatchObject([{ id }]);
});
