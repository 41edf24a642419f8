import { expect, test } from '@jest/globals';
import { cacheSchemaVariants, deriveSchemaVariants } from './schema-variants.js';
import { exportedSchema, listedSchema, mcpOutputSchema, portableSchema } from './schemas.js';

test('P5: equal variants of a schema are kept once', () => {
  const schema = { type: 'object', properties: { $top: { type: 'string', examples: [{}] } } };
  cacheSchemaVariants(schema, JSON.parse(deriveSchemaVariants(JSON.stringify(schema))));
  expect(listedSchema(schema)).toBe(mcpOutputSchema(schema));
  for (const variant of [listedSchema, portableSchema, exportedSchema])
    expect(variant(schema)).toEqual(variant(structuredClone(schema)));
});
