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

test('P5: a tool is described even if the cache is emptied at every turn of the event loop', async () => {
  const newSchema = () => ({
    type: 'object',
    properties: Object.fromEntries([...'abcdefgh'].map((name) => [name, { $ref: '#/$defs/a' }])),
    $defs: { a: { enum: Array.from({ length: 4000 }, (_, index) => index) } },
  });
  const fill = memoize(() => '');
  const evicting = setInterval(() => {
    for (let count = 0; count < 20; count++) fill.adopt({}, { result: '' }, 8 * MIB);
  });
  const tools = [1, 2, 3].map(() => ({ inputSchema: newSchema(), outputSchema: newSchema() }));
  const listings = tools.map((tool) =>
    describeToolsPaced('t', [tool], () => Object.values(tool).every(hasSchemaVariants)),
  );
  expect(await Promise.all(listings).finally(() => clearInterval(evicting))).toEqual([
    [true],
    [true],
    [true],
  ]);
});
