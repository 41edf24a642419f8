import { expect, test } from '@jest/globals';
import { mismatchesOf } from './schemas.js';

test('a check that would take years is cut short, and the schema still works afterwards', () => {
  const nested = { properties: { next: { $ref: '#' } } };
  const schema = { type: 'object', allOf: [nested, nested] };
  const deep = Array.from({ length: 60 }).reduce((next) => ({ next }), {});

  expect(() => mismatchesOf(schema, deep)).toThrow('took more than');
  expect(mismatchesOf(schema, { next: {} })).toEqual([]);
  expect(mismatchesOf(schema, 'text')).toMatchObject([{ keyword: 'type' }]);
});
