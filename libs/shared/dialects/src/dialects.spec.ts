import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { exportTool, joinExports } from './dialects.js';
import { toolAlias } from './names.js';
import { mcpSchema } from './schemas.js';

const exportTools = (format: any, tools: any[]) =>
  joinExports(
    format,
    tools.map((tool) => exportTool(format, tool)),
  );
const exported = (format: any, inputSchema: any): any =>
  JSON.parse(JSON.stringify(exportTools(format, [{ name: 't', description: 'd', inputSchema }]).items[0]));
const object = (properties: object, rest = {}) => ({ type: 'object', properties, ...rest });

test.each(['openai', 'openai-responses', 'anthropic', 'gemini'])(
  '%s gets references inlined and recursion bounded',
  (format) => {
    const node = object({
      label: { type: 'string' },
      left: { $ref: '#/$defs/node' },
      right: { $ref: '#/$defs/node' },
    });
    const text = JSON.stringify(
      exported(format, object({ tree: { $ref: '#/$defs/node' }, again: { $ref: '#' } }, { $defs: { node } })),
    );
    expect(text).toContain('"label":{"type":"string"}');
    expect(text).not.toMatch(/\$ref|\$defs/);
    expect(text.length).toBeLessThan(5000);
  },
);

test('references that multiply stay small', () => {
  const level = (n: number) =>
    object(Object.fromEntries([...'abcdefghij'].map((key) => [key, { $ref: `#/$defs/${n + 1}` }])));
  const $defs = { ...Array.from({ length: 30 }, (_, n) => level(n)), 30: {} };
  expect(JSON.stringify(exported('anthropic', { $ref: '#/$defs/0', $defs })).length).toBeLessThan(50_000);
});

test('a long definition is not copied for every reference to it', () => {
  const uses = Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`p${n}`, { $ref: '#/$defs/long' }]));
  const long = { type: 'string', description: 'x'.repeat(100_000) };
  expect(JSON.stringify(exported('openai', object(uses, { $defs: { long } }))).length).toBeLessThan(500_000);
});

test('alternatives that multiply leave a tool out for Gemini', () => {
  let nested = {};
  for (let depth = 0; depth < 30; depth++) nested = { anyOf: [{}, {}], items: nested };
  const tools = [{ name: 't', description: '', inputSchema: object({ nested }) }];
  expect(exportTools('gemini', tools).omitted).toEqual([
    { name: 't', reason: expect.stringContaining('nested alternatives') },
  ]);
  expect(exportTools('openai', tools).omitted).toEqual([]);
});

test("a large part of the root does not crowd out another's fields", () => {
  const ref = (name: string) => ({ $ref: `#/$defs/${name}` });
  const base = object(Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`p${n}`, ref('tag')])));
  const $defs = {
    base,
    tag: object({ id: {} }),
    pet: { allOf: [ref('named')] },
    named: object({ name: {} }),
  };
  const { properties } = exported('anthropic', { allOf: [ref('base'), ref('pet')], $defs }).input_schema;
  expect(Object.keys(properties)).toHaveLength(601);
});

test.each([
  [{ list: { type: 'array' } }, { list: { type: 'array', items: {} } }],
  [
    { any: true, none: false },
    { any: {}, none: { not: {} } },
  ],
])('MCP gets %j rewritten', (given, wanted) => {
  expect(mcpSchema(object(given)).properties).toEqual(wanted);
});

test('a dangling reference leaves out only its own tool', () => {
  const tools = [object({ a: { $ref: '#/$defs/gone' } }), object({})].map((inputSchema, n) => ({
    name: `t${n}`,
    description: '',
    inputSchema,
  }));
  expect(exportTools('anthropic', tools)).toMatchObject({
    items: [{ name: 't1' }],
    omitted: [{ name: 't0', reason: 'The reference #/$defs/gone leads nowhere.' }],
  });
});

test('a root of choices becomes a plain object', () => {
  const choice = (kind: string) =>
    object({ kind: { const: kind }, [kind]: { type: 'array' } }, { required: ['kind', kind] });
  const list = { type: 'array', items: {} };
  expect(exported('openai', { anyOf: [choice('a'), choice('b')] }).function.parameters).toEqual(
    object({ kind: { anyOf: [{ const: 'a' }, { const: 'b' }] }, a: list, b: list }, { required: ['kind'] }),
  );
});

test.each([
  [{ const: 'x' }, { type: 'string', enum: ['x'] }],
  [{ type: ['string', 'null'] }, { type: 'string', nullable: true }],
  [
    { anyOf: [{ type: 'string' }, { type: 'null' }], description: 'N' },
    { type: 'string', nullable: true, description: 'N' },
  ],
  [
    { type: 'integer', enum: [1, 2] },
    { type: 'integer', description: 'One of: 1, 2.' },
  ],
  [
    { type: 'object', additionalProperties: true },
    { type: 'string', description: 'A JSON object, as text.' },
  ],
  [{ type: ['string', 'number'] }, { anyOf: [{ type: 'string' }, { type: 'number' }] }],
  [{ allOf: [{ type: 'string', format: 'uri' }] }, { type: 'string' }],
])('Gemini gets %j rewritten', (given, wanted) => {
  expect(exported('gemini', object({ const: given }, { additionalProperties: false })).parameters).toEqual(
    object({ const: wanted }, { required: [] }),
  );
});

test('every name has an alias that providers accept', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 200, size: 'max' }), (name) =>
      /^[a-z][\w-]{0,63}$/i.test(toolAlias(name)),
    ),
    { seed: 5 },
  );
  expect(toolAlias('notes__add')).toBe('notes__add');
});

test.each([
  [{ maxLength: 8000, description: 'Text.' }, { description: 'Text. At most 8000 characters.' }],
  [{ pattern: 'abc' }, { description: 'Must match abc' }],
  [{ pattern: '^\\d+$' }, { description: 'Must match ^\\d+$' }],
  [
    { pattern: '^[a-z]+$', maxLength: 1999 },
    { pattern: '^[a-z]+$', maxLength: 1999 },
  ],
])("%j is exported as %j, which fits llama.cpp's grammars, and MCP gets it as written", (given, wanted) => {
  expect(exported('openai', object({ given })).function.parameters.properties.given).toEqual(wanted);
  expect(mcpSchema(object({ given }))).toEqual(object({ given }));
});
