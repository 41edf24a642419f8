import { expect, test } from '@jest/globals';
import { loadSkill } from './load.js';
import { findLoaderVersion, rereadSkill } from './reread.js';

const bundle = (files: Record<string, string>) =>
  new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]));
const discarded = (id: string, cause: string) => ({
  id,
  inputSchema: { type: 'object' },
  unavailable: `Its input schema is broken: ${cause}`,
});
const TUPLE = 'items value must be ["object","boolean"]';

function reread(files: ReturnType<typeof bundle>, tools: object[]) {
  const { skill } = loadSkill(files);
  expect(findLoaderVersion(skill)).toBeGreaterThan(1);
  return rereadSkill({ stored: { ...skill, tools: tools as any }, files }).tools;
}

test("a server's tool whose schema was discarded can be called, unless a reference led nowhere", () => {
  const files = bundle({ 'connector.json': '{"name": "up", "mcp": {"url": "https://up.test/mcp"}}' });
  const dangling = discarded('b', "can't resolve reference #/$defs/gone from id #");
  expect(reread(files, [discarded('a', TUPLE), dangling])).toEqual([
    { id: 'a', inputSchema: { type: 'object' } },
    dangling,
  ]);
});

test('a discarded schema that is in the files comes back', () => {
  const files = bundle({
    'SKILL.md': '---\nname: pair\n---',
    'fliiq.yaml': 'input_schema: {properties: {a: {items: [{}]}}}',
    'main.py': '',
  });
  expect(reread(files, [discarded('pair', TUPLE)])).toEqual([
    { id: 'pair', inputSchema: { type: 'object', properties: { a: { items: [{}] } } } },
  ]);
});

test("an installed skill's description is read whole", () => {
  const files = bundle({ 'SKILL.md': '---\nname: pdf\ndescription: Reads.\n  Use when: asked\n---' });
  const stored = { ...loadSkill(files).skill.tools[0], description: 'Reads.' };
  expect(reread(files, [stored])[0]!.description).toMatch(/^Reads. Use when: asked/);
});

test.each([
  ['Use `curl https://a.example`.', true],
  ['```Bash\r\nls\r\n```', true],
  ['```\n$ git log\n```', true],
  ['---\nmetadata: {openclaw: {requires: {bins: [gh]}}}\n---\nAsk it.', true],
  ['---\nmetadata: {openclaw: {primaryEnv: KEY}}\n---\nAsk it.', true],
  ['A node is a point.\n```json\n{"git log": "$API_KEY"}\n```', false],
])('an installed skill that says %j gains a tool for commands: %s', (page, isGained) => {
  const files = bundle({ 'pdf/SKILL.md': page });
  const tools = reread(files, loadSkill(files).skill.tools.slice(0, 1));
  expect(tools.map(({ id }) => id)).toEqual(isGained ? ['read', 'run'] : ['read']);
});

test.each([
  ['cooldown_seconds=1.5)', 1500],
  ['cooldown_seconds = 3_600, # not cooldown_seconds=1\r\n)', 3_600_000],
  ['cooldown_seconds=5 * 60)', undefined],
  [') # cooldown_seconds=5', undefined],
])('an installed WASP skill with %j gets the cooldown %s', (written, cooldownMs) => {
  const code = `class Skill(SkillBase):\n  def definition(self): return SkillDefinition(name='a', ${written}\n`;
  expect(reread(bundle({ 'skill.py': code }), [{ id: 'a' }])).toEqual([{ id: 'a', cooldownMs }]);
});

test('an unavailable tool stays so if it now needs a secret that the stored skill does not declare', () => {
  const manifest = {
    skill_id: 'a',
    description: 'd',
    auth: { type: 'bearer' },
    endpoints: [{ id: 'get', url: 'https://a.test' }],
  };
  const files = bundle({ 'manifest.json': JSON.stringify(manifest) });
  const { skill } = loadSkill(files);
  const tools = [{ ...skill.tools[0]!, unavailable: 'Its scheme is not supported.' }];
  const rereadWith = (secrets: typeof skill.secrets) =>
    rereadSkill({ stored: { ...skill, tools, secrets }, files }).tools[0]!.unavailable;
  expect([rereadWith([]), rereadWith(skill.secrets)]).toEqual(['Its scheme is not supported.', undefined]);
});

test.each([{}, { 'impl.py': '' }])(
  "P8: a flow has none of its steps' defaults, new or installed, with %j",
  (code) => {
    const endpoint = (id: string, limit: string) => ({
      id,
      url: 'https://a.test',
      params: [{ name: 'limit', type: 'integer', default: limit }],
    });
    const flows = [{ id: 'f', steps: [{ endpoint_id: 'a' }, { endpoint_id: 'b' }] }];
    const manifest = {
      skill_id: 's',
      description: 'd',
      endpoints: [endpoint('a', '5'), endpoint('b', '500')],
      flows,
    };
    const files = bundle({ 'manifest.json': JSON.stringify(manifest), ...code });
    const listDefaults = (tools: any[]) =>
      tools.map(({ inputSchema }) => inputSchema.properties.limit.default);
    const [a, b, flow] = loadSkill(files).skill.tools;
    expect(listDefaults([a, b, flow])).toEqual([5, 500, undefined]);
    expect(listDefaults(reread(files, [a!, b!, { ...flow, inputSchema: b!.inputSchema }]))).toEqual([
      5,
      500,
      undefined,
    ]);
  },
);

test("a flow keeps a later step's default for an argument that an earlier step requires", () => {
  const endpoint = (id: string, param: object) => ({
    id,
    method: 'GET',
    url: `https://a.example/${id}`,
    params: [{ name: 'x', type: 'integer', ...param }],
  });
  const manifest = {
    skill_id: 'w',
    description: 'd',
    brand: { name: 'w' },
    endpoints: [endpoint('a', {}), endpoint('b', { default: 5 })],
    flows: [{ id: 'f', steps: [{ endpoint_id: 'a' }, { endpoint_id: 'b' }] }],
  };
  const { tools } = loadSkill(new Map([['manifest.json', Buffer.from(JSON.stringify(manifest))]])).skill;
  expect(tools[2]?.inputSchema).toMatchObject({ properties: { x: { default: 5 } }, required: ['x'] });
});
