import { spawnSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { ToolSchema } from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import * as fc from 'fast-check';
import {
  exportedSchema,
  exportTool,
  isPortablePattern,
  listedSchema,
  mcpOutputSchema,
  mcpSchema,
  normalizeSchema,
} from '#shared/dialects';
import { checkValue, compileSchema } from './schema-check.js';
import { Budget } from './validator.js';

const words = (list: string) => fc.constantFrom(...list.split(' '));
const name = words('a b $top a/b é 100% properties constructor');
const junk = fc.oneof(fc.constantFrom(null, true, false, 0, 3, -1, 1.5, '2', 'a', [], {}, ['a', 'a']), name);
const type = words('string integer number boolean array object null int String any file');
const pattern = fc
  .array(
    words(
      'a ^ $ . | * + ? { } {2} {2,1} ( ) (?: (?= (?<= (?<n> (?P<n> (?i) [ ] [^ - \\d \\w \\b \\p{L} \\: \\- \\Z \\1 \\cA \\u0041 \\ud83d \\u{41} \\x41 \\0 \\\\ é',
    ),
    { maxLength: 6 },
  )
  .map((parts) => parts.join(''));

const { schema } = fc.letrec<{ schema: any; part: any }>((tie) => {
  const list = fc.array(tie('part'), { maxLength: 2 });
  const map = (key: fc.Arbitrary<string>) =>
    fc.dictionary(key, tie('part'), { maxKeys: 3, noNullPrototype: true });
  const keywords: [string, fc.Arbitrary<unknown>][] = [
    ['type', fc.oneof(type, fc.array(type, { maxLength: 3 }))],
    ['properties $defs definitions dependencies dependentSchemas', map(name)],
    ['properties', map(name)],
    ['patternProperties', map(pattern)],
    ['pattern', pattern],
    [
      'items additionalItems additionalProperties unevaluatedProperties not if then contains propertyNames',
      tie('part'),
    ],
    ['items prefixItems allOf anyOf oneOf', list],
    ['required enum examples', fc.array(junk, { maxLength: 3 })],
    [
      '$ref $dynamicRef $recursiveRef',
      words('# #/$defs/a #/definitions/a #/components/a #/components/b other.json'),
    ],
    ['$id id $anchor', words('a #a https://a.test/a')],
    ['$schema', words('http://json-schema.org/draft-04/schema# http://json-schema.org/draft-07/schema#')],
    [
      'minimum maximum exclusiveMinimum minLength maxItems multipleOf const default nullable format title x-a $async',
      junk,
    ],
  ];
  const entry = fc.oneof(
    ...keywords.map(([names, value]) => fc.tuple(words(names), fc.oneof(value, value, value, junk))),
  );
  return {
    schema: fc.array(entry, { maxLength: 5 }).map(Object.fromEntries),
    part: fc.oneof({ maxDepth: 3 }, junk, tie('schema'), tie('schema'), tie('schema')),
  };
});
const document = fc
  .tuple(schema, schema, schema)
  .map(([root, a, b]) =>
    JSON.parse(JSON.stringify({ properties: { a: b }, ...root, $defs: { a }, components: { b } })),
  );

test('any schema can be checked against, and every form of it that a client gets is valid', async () => {
  const metaschema = new Ajv2020({ strict: false });
  const oldClient = new AjvJsonSchemaValidator();
  const warn = console.warn;
  // Ajv warns of each format that it does not know.
  console.warn = () => undefined;
  let usable = 0;
  await fc.assert(
    fc.property(document, fc.dictionary(name, junk, { noNullPrototype: true }), (given, args) => {
      const before = structuredClone(given);
      try {
        normalizeSchema(given);
      } catch (error) {
        return expect(String(error)).toContain('leads nowhere');
      }
      usable += 1;
      const checked = checkValue(compileSchema(given, 'model', Infinity)!, args, 'model', new Budget(1e7));
      expect(checked.args ?? checked.issues[0]).toBeDefined();

      for (const { $schema, ...form } of [listedSchema, exportedSchema, mcpSchema, mcpOutputSchema].map(
        (show) => show(given)!,
      )) {
        expect(metaschema.validateSchema(form) || metaschema.errors).toBe(true);
        oldClient.getValidator(form);
      }
      expect(
        ToolSchema.parse({ name: 't', inputSchema: mcpSchema(given) }).inputSchema.properties,
      ).toBeDefined();
      expect(exportTool('gemini', { name: 't', description: '', inputSchema: given })).toHaveProperty('item');
      expect(given).toEqual(before);
    }),
    { seed: 13, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) },
  );
  console.warn = warn;
  expect(usable).toBeGreaterThan(250);
});

test("every pattern that is shown compiles with Python's re", async () => {
  const shown = (await fc.sample(pattern, { seed: 13, numRuns: 10_000 })).filter(isPortablePattern);
  expect(shown.length).toBeGreaterThan(500);
  const program = 'import json, re, sys\nfor pattern in json.load(sys.stdin): re.compile(pattern)';
  const python = spawnSync('python3', ['-W', 'ignore', '-c', program], { input: JSON.stringify(shown) });
  expect([python.status, String(python.stderr)]).toEqual([0, '']);
});

test('P5: references that grow when they are rewritten count towards the size of a schema', () => {
  const $defs = { ['é'.repeat(5000)]: { $anchor: 'a', type: 'string' } };
  const anyOf = Array.from({ length: 100 }, () => ({ $ref: '#a' }));
  expect(() => normalizeSchema({ $defs, properties: { x: { anyOf } } })).toThrow('2000000 characters');
});
