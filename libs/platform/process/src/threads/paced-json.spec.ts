import { expect, jest, test } from '@jest/globals';
import * as fc from 'fast-check';
import { measureMemory } from '#shared/contracts';
import { measureMemoryPaced, parseJsonPaced, stringifyPaced } from './paced-json.js';

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, 1, '', '",]}:\\', '[{'.repeat(20_000), 'x'.repeat(70_000)),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(fc.constantFrom('a', '7', '":,', '__proto__'), tie('value')),
  ),
}));

test('JSON that is parsed or written in parts is the same as in one step', async () => {
  const isSame = fc.asyncProperty(value, fc.constantFrom(0, 1), async (given, indent) => {
    const json = JSON.stringify([given]);
    expect(JSON.stringify(await parseJsonPaced('same', JSON.stringify([given], null, indent))) === json).toBe(
      true,
    );
    expect((await stringifyPaced('same', [given])) === json).toBe(true);
  });
  await fc.assert(isSame, { seed: 1, numRuns: 200 });
});

test('P5: one deeply placed list is parsed in small parts', async () => {
  const skill = {
    gone: undefined,
    tools: [{ schema: { enum: Array.from({ length: 30_000 }, (_, n) => ({ [`k${n}`]: n })) } }],
  };
  const json = await stringifyPaced('list', skill);
  const parse = jest.spyOn(JSON, 'parse');
  const parsed = await parseJsonPaced('list', json);
  expect(Math.max(...parse.mock.calls.map(([text]) => text.length))).toBeLessThan(70_000);
  parse.mockRestore();
  expect(JSON.stringify(parsed) === JSON.stringify(skill)).toBe(true);
  expect((await measureMemoryPaced('list', skill)) / measureMemory(skill)).toBeCloseTo(1, 1);
});
