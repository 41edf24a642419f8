import { expect, test } from '@jest/globals';
import { checkOnThread } from './schema-check.js';

const check = (properties: object, value: object) =>
  checkOnThread({ schemaJson: JSON.stringify({ type: 'object', properties }), value, sender: 'program' });

test('a schema of 1,000 properties checks and repairs arguments', () => {
  const wide = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`p${n}`, { type: 'integer' }]));
  expect(check(wide, { p999: '1' }).args).toEqual({ p999: 1 });
  expect(check(wide, { p1000: 1 }).issues).toEqual([{ path: 'p1000', message: 'is not a known argument' }]);
});

test('an argument that is named like a built-in property gets its default', () => {
  expect(check({ valueOf: { default: 1 } }, {}).args).toEqual({ valueOf: 1 });
});

test('a default that was rounded is not filled in', () => {
  const properties = { id: { default: Number('1234567890123456789') }, size: { default: 1e18 } };
  expect(check(properties, {}).args).toEqual({ size: 1e18 });
});
