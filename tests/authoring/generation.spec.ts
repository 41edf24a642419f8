import { beforeAll, expect, test } from '@jest/globals';
import { runCli } from '../support/cli.js';
import { useScriptedModel } from '../support/model.js';
import { Stack } from '../support/stack.js';

const stack = Stack.shared();
beforeAll(() => stack.waitForSandboxStatus(), 900_000);

function answer(factor: number) {
  const files = {
    'SKILL.md': '---\nname: triple\ndescription: Triples a number.\n---\n',
    'fliiq.yaml': 'input_schema:\n  properties:\n    n: {type: integer}\ncredentails: []\n',
    'main.py': `async def handler(params):\n    return {"value": params["n"] * ${factor}}\n`,
    'test_main.py':
      'from main import handler\nasync def test_triples():\n    assert await handler({"n": 2}) == {"value": 6}\n',
  };
  return `Here it is:\n\`\`\`json\n${JSON.stringify({ files })}\n\`\`\``;
}

test('a skill whose first attempt fails its tests is repaired, reviewed and called', async () => {
  const admin = await stack.tenant();
  await useScriptedModel(admin, ({ messages }) =>
    answer(messages.at(-1).content.includes('test_triples') ? 3 : 2),
  );
  const reply = await admin.ok('POST', '/api/skills/generate', { capability: 'triple a number' });
  expect(reply).toMatchObject({
    ok: true,
    needs_approval: true,
    manifest: {
      skill_id: 'triple',
      evidence: { tests: { passed: true }, attempts: [{ passed: false }, { passed: true }] },
    },
  });
  expect((await admin.send('POST', '/v1/calls', { tool: 'triple' })).status).toBe(404);
  const { warnings } = await admin.ok('POST', '/api/skills/approve', { skill_id: 'triple' });
  expect(warnings).toEqual([expect.stringContaining('credentails')]);
  expect((await admin.call('triple', { n: 5 })).data).toEqual({ value: 15 });
}, 120_000);

test('after three attempts, the last that loaded is queued with its failing tests', async () => {
  const admin = await stack.tenant();
  const answers = [answer(2), 'No.', '{"files": {}}'];
  const model = await useScriptedModel(admin, () => answers.shift()!);
  const { code, stdout } = await runCli(['skill', 'generate', 'triple a number'], {
    SKILLYARD_URL: admin.url,
    SKILLYARD_KEY: admin.key,
  });
  expect([code, model.requests.length]).toEqual([1, 3]);
  expect(stdout).toContain('Its tests still fail');
  expect((await admin.get('/v1/drafts')).items).toMatchObject([
    { origin: 'generated', evidence: { tests: { passed: false } } },
  ]);
}, 120_000);

test('no capability is 400, no model is 503, and nothing that loads is 500', async () => {
  const admin = await stack.tenant();
  const generate = (body: object) => admin.send('POST', '/api/skills/generate', body);
  expect((await generate({})).status).toBe(400);
  expect((await generate({ capability: 'x' })).status).toBe(503);
  await useScriptedModel(admin, () => 'I cannot.');
  expect(await generate({ capability: 'x' })).toMatchObject({
    status: 500,
    body: { ok: false, code: 'generation_failed' },
  });
  expect((await admin.get('/v1/drafts')).items).toEqual([]);
});

test.each([
  ['fails', 'I cannot.'],
  ['passes', answer(3)],
])(
  'a generation ends with its key, after an attempt that %s',
  async (_, text) => {
    const admin = await stack.tenant();
    const asker = await admin.withKey({ role: 'admin' });
    const model = await useScriptedModel(admin, async () => {
      await admin.send('DELETE', `/v1/keys/${asker.keyId}`);
      return text;
    });
    const { status } = await asker.send('POST', '/api/skills/generate', { capability: 'triple a number' });
    expect([status, model.requests.length]).toEqual([401, 1]);
    expect((await admin.get('/v1/drafts')).items).toEqual([]);
  },
  120_000,
);
