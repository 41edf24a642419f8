import { expect, test } from '@jest/globals';
import { normalizeSchema } from './normalize/normalize.js';
import { cacheSchemaVariants, deriveSchemaVariants, hasSchemaVariants } from './schema-variants.js';
import { exportedSchema, listedSchema, mcpOutputSchema, portableSchema } from './schemas.js';
import { writeData, writeParameter } from './typescript.js';

test('P5: equal variants of a schema are kept once', () => {
  const schema = { type: 'object', properties: { $top: { type: 'string', examples: [{}] } } };
  cacheSchemaVariants(schema, JSON.parse(deriveSchemaVariants(JSON.stringify(schema))));
  expect(listedSchema(schema)).toBe(mcpOutputSchema(schema));
  for (const variant of [listedSchema, portableSchema, exportedSchema])
    expect(variant(schema)).toEqual(variant(structuredClone(schema)));
});

test("P5: a schema's TypeScript is among the variants that a thread makes", () => {
  const schema = { type: 'object', properties: { x: { anyOf: [{ anyOf: [{ enum: [1, 2] }] }] } } };
  expect(hasSchemaVariants(schema)).toBe(false);
  cacheSchemaVariants(schema, JSON.parse(deriveSchemaVariants(JSON.stringify(schema))));
  expect([hasSchemaVariants(schema), writeParameter.has(schema), writeData.has(schema)]).toEqual([
    true,
    true,
    true,
  ]);
  expect(writeParameter(schema)).toBe('args?: { x?: 1 | 2 }');
});

test('P5: a reference is looked up only until it is found, and lookups are counted', () => {
  const nest = ($ref: string) => {
    let schema: object = { anyOf: Array.from({ length: 3000 }, () => ({ $ref })) };
    for (let depth = 0; depth < 120; depth++) schema = { $defs: {}, not: schema };
    return { $defs: { a: {}, unused: schema } };
  };
  expect(normalizeSchema(nest('#/$defs/a'))).toHaveProperty('$defs.a');
  expect(() => normalizeSchema(nest('#/nowhere'))).toThrow('over 100000 lookups');
});
