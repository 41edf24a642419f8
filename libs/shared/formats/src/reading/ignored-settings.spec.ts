import { expect, test } from '@jest/globals';
import { loadSkill } from '../load.js';
import { applyMcpListing } from '../mcp/listing.js';
import { completeWaspSkill } from '../wasp.js';

const bundle = (files: Record<string, unknown>) =>
  new Map(
    Object.entries(files).map(([path, file]) => [
      path,
      Buffer.from(typeof file === 'string' ? file : JSON.stringify(file)),
    ]),
  );
const load = (files: Record<string, unknown>) => loadSkill(bundle(files)).skill;
const feral = (endpoint: object, rest = {}) => ({
  'manifest.json': {
    skill_id: 's',
    description: 'd',
    endpoints: [{ id: 'e', url: 'https://a.test/', ...endpoint }],
    ...rest,
  },
});
const owliabot = (tool: object) => ({
  'package.json': {
    name: 'o',
    type: 'module',
    owliabot: { tools: [{ name: 't', description: 'd', security: { level: 'read' }, ...tool }] },
  },
  'index.js': '',
});
const page = (fields: string) => ({ 'SKILL.md': `---\nname: p\n${fields}\n---\nText.` });
const fliiq = (more: string) => ({ ...page(''), 'fliiq.yaml': `input_schema: {}\n${more}`, 'main.py': '' });
const steps = [{ tool: 'echo', args: {} }];

test.each<[string, Record<string, unknown>]>([
  ['The nearest are: requires_user_approval.', feral({ requires_approval: true })],
  ['The nearest are: read_only_hint.', feral({ readOnlyHint: true })],
  ['manifest.json, endpoints.0: "safety_teir" matches no setting', feral({ safety_teir: 'deny' })],
  ['endpoints.0.timeout_seconds: is not valid', feral({ timeout_seconds: '90s' })],
  [
    'n of e has a default that does not fit',
    feral({ params: [{ name: 'n', type: 'integer', default: 'ten' }] }),
  ],
  ['n of e has a value in its enum', feral({ params: [{ name: 'n', type: 'integer', enum: ['1', 'x'] }] })],
  ['params is ignored', feral({}, { flows: [{ id: 'f', steps: [{ endpoint_id: 'e', params: { n: 1 } }] }] })],
  ['The nearest are: timeout.', owliabot({ timout: 5 })],
  ['only level counts', owliabot({ security: { level: 'read', confirmRequired: true } })],
  ['The nearest are: credentials.', fliiq('credential: [K]')],
  ['fliiq.yaml:2: YAML drops the start', fliiq('credentials: [!env TOKEN]')],
  ['SKILL.md:3: YAML drops the start', page('description: !important Read this')],
  ['The nearest are: description.', page('descripton: A note')],
  ['cut to 1024 characters', page(`description: ${'a'.repeat(1025)}`)],
  ['The nearest are: primaryEnv.', page('metadata: {openclaw: {primary_env: KEY}}')],
  ["not a variable's name", page('metadata: {openclaw: {requires: {env: ["A B"]}}}')],
  ['metadata: is not YAML', page('metadata: "{openclaw: ["')],
  [
    'The nearest are: inputSchema.',
    { 'sequence.json': { name: 's', description: 'd', input_schema: {}, steps } },
  ],
  [
    'The nearest are: inputSchema.',
    { 'program.json': { name: 's', description: 'd', input_schema: {} }, 'program.ts': '' },
  ],
])('P8: a setting with no effect is warned of: %s', (warning, files) => {
  expect(load(files).warnings).toEqual([expect.stringContaining(warning)]);
});

test('the settings that skills carry for their own frameworks get no warning', () => {
  const endpoint = {
    ui_hint: 'card',
    requires_sandbox: true,
    timeout: null,
    timeout_seconds: '90',
    result_budget: 'feed',
    params: [{ name: 'n', type: 'integer', default: '' }],
  };
  const root = {
    author: 'a',
    requires_daemon: false,
    daemon_node_type: 'x',
    brand: { name: 'B', secondary_color: '#fff', logo_url: '', icon_set: 's' },
    auth: { type: 'none', client_id: '' },
  };
  const skills = [
    feral(endpoint, root),
    owliabot({}),
    fliiq(''),
    page('license: MIT\nallowed-tools: Read\ntrigger: x'),
  ];
  expect(skills.flatMap((files) => load(files).warnings)).toEqual([]);
});

test('P8: a WASP setting that is dropped or capped is warned of', () => {
  const files = bundle({ 'skill.py': 'class Skill(SkillBase):\n  pass\n' });
  const definition = {
    className: 'Skill',
    name: 'a',
    description: '',
    inputSchema: {},
    category: '',
    asks: false,
    enabled: true,
  };
  const warn = (level: string, timeoutSeconds: number, cooldownSeconds: unknown) =>
    completeWaspSkill(loadSkill(files).skill, files, {
      tools: [{ ...definition, level, timeoutSeconds, cooldownSeconds }],
    }).warnings;
  expect(warn('SAFE', 180, 0)).toEqual([]);
  expect(warn('PRIVILEDGED', 600, '60')).toEqual([
    expect.stringMatching(/^a: capability_level is none of .*privileged/),
    'a: timeout_seconds is lowered to the limit of 180.',
    'a: cooldown_seconds is not a number, so it has no effect.',
  ]);
  const otherKeywords = ['requires_confirmaton', 'author'];
  const tools = [{ ...definition, level: 'SAFE', timeoutSeconds: 1, otherKeywords }];
  expect(completeWaspSkill(loadSkill(files).skill, files, { tools }).warnings).toEqual([
    expect.stringMatching(/requires_confirmaton.*requires_confirmation/),
  ]);
});

test("P8: a part of an MCP server's tool that is dropped is warned of", () => {
  const files = bundle({ 'connector.json': { name: 'up', mcp: { url: 'https://up.test/mcp' } } });
  const tools = [{ name: 'a', description: null, annotations: { destructiveHint: 'true' } }];
  const listing = { tools, prompts: [], hasCompletions: false, warnings: [] };
  expect(applyMcpListing(loadSkill(files).skill, files, listing).warnings).toEqual([
    expect.stringContaining("The server's tool a, annotations.destructiveHint: is not valid"),
  ]);
});
