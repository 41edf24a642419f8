import { expect, test } from '@jest/globals';
import { MIB } from '#shared/contracts';
import { memoize } from './memoize.js';

test('P5: outcomes that are far larger than their schemas share a bounded memory, and others stay', () => {
  const text = 'a'.repeat(MIB);
  const derive = memoize(() => text);
  const [large, first, ...rest] = [{ text }, ...Array.from({ length: 130 }, () => ({}))];
  for (const schema of [large, first, ...rest]) derive(schema);
  expect([large, first, rest.at(-1)!].map((schema) => derive.has(schema))).toEqual([true, false, true]);
  expect(derive(first)).toBe(text);
});
