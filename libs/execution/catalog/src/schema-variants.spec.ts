import { expect, test } from '@jest/globals';
import { MIB } from '#shared/contracts';
import { hasSchemaVariants, memoize } from '#shared/dialects';
import { describeToolsPaced } from './schema-variants.js';

test('P5: a large schema whose variants were forgotten is rewritten on a thread again', async () => {
  const inputSchema = {
    type: 'object',
    properties: Object.fromEntries([...'abcdefgh'].map((name) => [name, { $ref: '#/$defs/a' }])),
    $defs: { a: { enum: Array.from({ length: 4000 }, (_, index) => index) } },
  };
  const tools = [{ inputSchema: {} }, { inputSchema }, { inputSchema: {} }];
  const describe = () => describeToolsPaced('t', tools, (tool) => hasSchemaVariants(tool.inputSchema));
  expect(await describe()).toEqual([false, true, false]);

  const text = 'a'.repeat(MIB);
  const fill = memoize(() => text);
  for (let count = 0; count < 130; count++) fill({});
  expect(hasSchemaVariants(inputSchema)).toBe(false);
  expect(await describe()).toEqual([false, true, false]);
});
