import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { Problem } from '#shared/contracts';
import { completeFeralPlugin } from './feral/plugin.js';
import { assertSkillFits, loadSkill } from './load.js';

type Files = Record<string, string>;

const load = (files: Files) =>
  loadSkill(new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]))).skill;
const json = (value: object) => JSON.stringify(value, null, 2);
const feral = (endpoint: object, rest = {}) => ({
  'manifest.json': json({
    skill_id: 's',
    description: 'd',
    endpoints: [{ id: 'e', url: 'https://a.example/', ...endpoint }],
    ...rest,
  }),
});
const owliabot = (level: string) => ({
  'package.json': json({
    name: 'o',
    owliabot: { tools: [{ name: 't', description: 'd', security: { level } }] },
  }),
  'index.js': '',
});
const page = '---\nname: p\ndescription: >\n  Two\n  lines\n---\n\n# Title\n\nBody\n';

const SAMPLES: Record<string, Files> = {
  feral: feral({}),
  owliabot: owliabot('read'),
  fliiq: {
    'SKILL.md': page,
    'fliiq.yaml': 'input_schema:\n  type: object\ncredentials:\n  - K\n',
    'main.py': '',
  },
  wasp: { 'skill.py': 'class Skill(SkillBase):\n  pass\n', 'SKILL.md': page },
  'feral-python': { 'plugin.py': 'class P(\n  FeralPlugin,\n):\n  pass\n' },
  'agent-skill': { 'SKILL.md': page, 'scripts/go.sh': 'true\n' },
};

test.each(Object.entries(SAMPLES))('%s loads the same as Windows saves and wraps it', (format, files) => {
  const saved = Object.entries(files).map(([path, text]) => [
    `download\\skill\\${path}`,
    `\ufeff\r\n${text.replaceAll('\n', '\r\n')}`,
  ]);
  expect(load(files).format).toBe(format);
  expect(load({ ...Object.fromEntries(saved), '.DS_Store': '' })).toEqual(load(files));
});

test.each([
  ['integer', '5', 5],
  ['integer', '5.5', undefined],
  ['number', 2.5, 2.5],
  ['boolean', 'Yes', true],
  ['boolean', 'no', false],
  ['array', '[1]', [1]],
  ['string', '007', '007'],
])('a %s default of %j becomes %j', (type, given, value) => {
  const { inputSchema } = load(feral({ params: [{ name: 'p', type, default: given }] })).tools[0]!;
  expect((inputSchema as any).properties.p.default).toEqual(value);
  expect(inputSchema.required).toEqual(value === undefined ? ['p'] : []);
});

test.each([
  ['https://{region}.api.example/v1', ['*.api.example']],
  ['https://{host}/v1', []],
  ['https://{name}.com/', []],
  ['http://Box.example:8080/{id}', ['box.example:8080']],
])('a key for %s is bound to %j', (url, hosts) => {
  expect(load(feral({ url }, { auth: { type: 'bearer' } })).secrets[0]?.hosts).toEqual(hosts);
});

test("only a placeholder in a URL's query may be optional", () => {
  const params = ['id', 'page'].map((name) => ({ name, required: false }));
  const { tools } = load(feral({ url: 'https://a.example/{id}?page={page}&q={q}', params }));
  expect(tools[0]!.inputSchema.required).toEqual(['id', 'q']);
});

test("OwliaBot's levels set tier and approval", () => {
  expect(['read', 'write', 'sign'].map((level) => load(owliabot(level)).tools[0])).toMatchObject([
    { tier: 'CONTROLLED', readOnly: true },
    { tier: 'CONTROLLED', asks: 'default' },
    { tier: 'PRIVILEGED', asks: 'always' },
  ]);
});

test('an instruction skill is read leniently', () => {
  expect(load({ 'Trip Notes/skill.md': '# Trips\n\nPlans trips.' })).toMatchObject({
    name: 'trip-notes',
    description: 'Plans trips.',
  });
  const metadata = '{"clawdbot": {"requires": {"env": ["MAP_KEY"]}}}';
  expect(
    load({
      'Skill.MD': `---\nName: maps\ndescription: Use when: lost\nmetadata: ${metadata}\n---\nSee https://maps.example/v1`,
    }),
  ).toMatchObject({
    name: 'maps',
    description: 'Use when: lost',
    secrets: [{ name: 'MAP_KEY', hosts: ['maps.example'] }],
    warnings: [expect.stringContaining('Skill.MD:3')],
  });
});

const withScripts = (scripts: Files) => load({ 'SKILL.md': page, ...scripts });

test.each<[string, string, string]>([
  [
    'a.sh',
    '# $NOTE\nOUT=1\nfor ITEM in a; do curl -H "k: $FOO_KEY" "${BASE:-x}/$OUT$ITEM$HOME"; done',
    'FOO_KEY BASE?',
  ],
  ['a', '#!/bin/sh\nif [ -z "${A_KEY:-}" ]; then A_KEY=$(cat k); fi\nB_KEY="${B_KEY:?}"', 'A_KEY B_KEY'],
  [
    'a.js',
    'process.env.PORT ?? 80; process.env["A_KEY"] || ""; const { B_KEY, N = 1 } = process.env',
    'A_KEY B_KEY PORT? N?',
  ],
  [
    'a.py',
    'os.environ["JIRA_URL"]; os.getenv("MAX_TOKENS", "9"); os.getenv("A_KEY", None)',
    'A_KEY JIRA_URL MAX_TOKENS?',
  ],
  ['a.py', 'os.environ["OWN"] = "$NOT_READ"; os.environ["PATH"]', ''],
])('the variables that %s reads are optional secrets: %#', (path, code, names) => {
  const { secrets } = withScripts({ [`scripts/${path}`]: code });
  expect(secrets.map(({ name, hasDefault }) => name + (hasDefault ? '?' : '')).join(' ')).toBe(names);
  expect(secrets.filter(({ optional }) => !optional)).toEqual([]);
});

test('a script may be named like a test, unless there is a script for it to test', () => {
  const paths = ['scripts/go.py', 'scripts/test_go.py', 'scripts/test_connection.py', 'test_main.py'];
  const { tools } = withScripts(Object.fromEntries(paths.map((path) => [path, ''])));
  expect((tools[1]!.inputSchema as any).properties.script.enum).toEqual([paths[0], paths[2]]);
});

test("a pyproject.toml lists a script's dependencies too", () => {
  expect(withScripts({ 'go.py': '', 'package.json': '{}' }).discovery).toBeUndefined();
  expect(withScripts({ 'go.py': '', 'pyproject.toml': '' }).discovery?.lane).toBe('sandbox');
});

test('only the start of very long code is searched, with a warning', () => {
  const code = `os.environ["A_KEY"]\n${'https://a.example '.repeat(60_000)} https://late.example`;
  expect(withScripts({ 'go.py': code })).toMatchObject({
    secrets: [{ hosts: ['a.example'] }],
    warnings: [expect.stringContaining('too long to search whole')],
  });
});

test.each<[Files, string]>([
  [feral({ id: 'no spaces' }), 'manifest.json:6: endpoints.0.id: must be'],
  [feral({}, { runtime: 'wasm', wasm_path: 'skill.wasm' }), 'skill.wasm, is missing'],
  [
    { ...SAMPLES.fliiq, 'fliiq.yaml': 'a: 1\ninput_schema:\n  type: string' },
    'fliiq.yaml:3: input_schema: must have type: object',
  ],
  [{ 'fliiq.yaml': 'input_schema: {}', 'SKILL.md': page }, 'main.py: is missing'],
  [{ '../SKILL.md': page }, 'leads outside'],
  [{ 'a/SKILL.md': '\n' }, 'SKILL.md: is empty'],
  [{ 'cut.json': '{\n"skill' }, 'cut.json:2: is not JSON'],
  [{ 'notes.txt': '' }, 'This is not a skill (found: notes.txt)'],
])('a fault is named: %#', (files, cause) => {
  expect(() => load(files)).toThrow(cause);
});

describe('damaged files give a skill or a refusal with its cause, never a crash', () => {
  const operation = {
    parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'integer' } }],
    requestBody: { content: { 'application/json': { schema: { $ref: '#/components/schemas/a' } } } },
    security: [{ key: [] }],
  };
  const openapi = {
    openapi: '3.0.0',
    info: { title: 'api' },
    servers: [{ url: 'https://{zone}.a.example', variables: { zone: { default: 'eu' } } }],
    paths: { '/a/{id}': { post: operation } },
    components: {
      schemas: { a: { type: 'object', properties: { b: { type: 'array', items: { enum: [1] } } } } },
      securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Key' } },
    },
  };
  const manifest = feral(
    { params: [{ name: 'p', type: 'integer', default: 1 }] },
    { auth: { type: 'bearer' } },
  );
  const all: Files[] = [...Object.values(SAMPLES), manifest, { 'openapi.json': json(openapi) }];

  function expectNoCrash(files: Files) {
    try {
      expect(load(files).tools).toEqual(expect.any(Array));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
    }
  }

  test('with text cut out or put in', async () => {
    const junk = fc.oneof(
      fc.string({ maxLength: 4 }),
      fc.constantFrom('\n', '---', '&a *a', ': ', '\0', '"""'),
    );
    const property = fc.property(
      fc.constantFrom(...all),
      fc.nat(),
      fc.nat(),
      fc.nat(20),
      junk,
      (files, which, at, cut, added) => {
        const entries = Object.entries(files);
        const [path, text] = entries[which % entries.length]!;
        const start = at % (text.length + 1);
        expectNoCrash({ ...files, [path]: text.slice(0, start) + added + text.slice(start + cut) });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test('with any one JSON value replaced', async () => {
    const documents = all.flatMap((files) =>
      Object.keys(files)
        .filter((path) => path.endsWith('.json'))
        .map((path) => ({ files, path })),
    );
    const property = fc.property(
      fc.constantFrom(...documents),
      fc.nat(50),
      fc.jsonValue({ maxDepth: 2 }),
      ({ files, path }, at, value) => {
        const changed = JSON.stringify(JSON.parse(files[path]!), (_, own) => (at-- === 0 ? value : own));
        expectNoCrash({ ...files, [path]: changed });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe('a name that every object inherits', () => {
  /** A copy for each value in a document, with that value replaced. */
  const replaceEach = (value: any, replacement: unknown): unknown[] => [
    replacement,
    ...Object.entries(typeof value === 'object' ? value : {}).flatMap(([key, child]) =>
      replaceEach(child, replacement).map((changed) =>
        Array.isArray(value) ? value.with(Number(key), changed) : { ...value, [key]: changed },
      ),
    ),
  ];
  const parameter = { name: 'v', in: 'header', type: 'boolean', default: 'true', collectionFormat: 'ssv' };
  const schema = { type: 'object', required: ['a'], properties: { a: { type: 'string', enum: ['x'] } } };
  const info = { title: 'api', version: '1' };
  const documents = {
    'openapi.json': {
      openapi: '3.0.3',
      info,
      servers: [{ url: 'https://{r}.example', variables: { r: { default: 'eu' } } }],
      paths: {
        '/a': {
          post: {
            operationId: 'a',
            tags: ['t'],
            parameters: [
              { name: 'v', in: 'query', style: 'form', schema: { type: 'boolean', default: 'true' } },
            ],
            requestBody: { content: { 'multipart/form-data': { schema } } },
          },
        },
      },
    },
    'swagger.json': {
      swagger: '2.0',
      info,
      host: 'a.example',
      schemes: ['https'],
      security: [{ o: ['read'] }],
      securityDefinitions: { o: { type: 'oauth2', flow: 'application', tokenUrl: 'https://a.example/t' } },
      paths: { '/a': { get: { parameters: [parameter] } } },
    },
    'manifest.json': JSON.parse(
      feral(
        { timeout: 5, params: [{ name: 'p', type: 'integer', default: '1', enum: ['1'] }] },
        { version: '1', max_calls_per_hour: 5, auth: { type: 'bearer' } },
      )['manifest.json'],
    ),
  };
  const loadOrRefuse = (path: string, document: unknown): string => {
    try {
      return JSON.stringify(structuredClone(load({ [path]: JSON.stringify(document) })));
    } catch (error) {
      if (error instanceof Problem) return error.message;
      throw error;
    }
  };

  test.each(Object.entries(documents))('is plain data anywhere in %s', (path, document) => {
    expect(load({ [path]: json(document) }).tools).toHaveLength(1);
    for (const replacement of ['toString', { toString: 1, valueOf: 1 }, [{ toString: 1 }]])
      for (const changed of replaceEach(document, replacement))
        expect(loadOrRefuse(path, changed)).not.toMatch(/primitive value|not a function|native code/);
  });
});

test("P5: a secret's hosts past the hundredth are dropped, with a warning", () => {
  const hosts = [...Array.from({ length: 100 }, (_, n) => `h${n}.example`), '*'];
  const skill = load({
    'connector.json': json({ name: 'c', mcp: { command: 'x', secrets: { KEY: hosts } } }),
  });
  expect(skill.secrets).toMatchObject([{ name: 'KEY', hosts: hosts.slice(0, 100) }]);
  expect(skill.warnings).toContain('The secret KEY names over 100 hosts, and only the first 100 count.');
});

test('P5: an over-long path in a manifest is refused', () => {
  const files = {
    'package.json': json({
      ...JSON.parse(owliabot('read')['package.json']),
      main: `${'b/../'.repeat(1000)}index.js`,
    }),
    'index.js': '',
  };
  expect(() => load(files)).toThrow('longer than 4096');
});

test("P5: the values of servers' variables are capped in total", () => {
  const servers = [{ url: '{a}'.repeat(20_000), variables: { a: { default: 'a'.repeat(25_000) } } }];
  const document = { openapi: '3.0.0', info: { title: 't' }, servers, paths: { '/x': { get: {} } } };
  expect(() => load({ 'openapi.json': json(document) })).toThrow("servers' variables");
});

test("P5: a skill's values count for the memory that they take", () => {
  const withValues = (length: number): any => ({
    tools: Array(length / 1000).fill({ examples: Array(1000).fill(0) }),
  });
  expect(() => assertSkillFits(withValues(1_000_000))).not.toThrow();
  expect(() => assertSkillFits(withValues(3_000_000))).toThrow('128 MiB of memory');
});

test('P8: a plugin keeps the warning that its code was not searched whole', () => {
  const code = `class P(FeralPlugin):\n  pass\n${'#'.repeat(2 ** 20)}`;
  const { skill, files } = loadSkill(new Map([['plugin.py', Buffer.from(code)]]));
  const manifest = { skill_id: 'p', description: 'd', endpoints: [{ id: 'e' }] };
  expect(completeFeralPlugin(skill, files, { manifest }).warnings).toEqual([
    expect.stringContaining('too long to search whole'),
  ]);
});
