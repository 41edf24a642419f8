import { expect, test } from '@jest/globals';
import { selectJson } from './select.js';

const bytes = Buffer.from('{"items":[{"id":1234567890123456789}],"n":[9007199254740991,2]}');
const select = (expression: string) =>
  selectJson({ bytes, contentType: 'application/json', expression, maxChars: 1000 });

test('P8: long integers are matched exactly, and a rounded result is refused', () => {
  expect(select('items[?id==`1234567890123456789`]')).toBe('[{"id":"1234567890123456789"}]');
  expect(select('n[?@==`2`]')).toBe('[2]');
  expect(() => select('items[0].id | to_number(@)')).toThrow('too large to be exact');
  expect(() => select('`1e300` * `1e300`')).toThrow('too large to be exact');
  expect(() => select('sum(n)')).toThrow('too large to be exact');
});

test('backticks inside a raw string are text', () => {
  expect(select("'run `1234567890123456789`'")).toBe('"run `1234567890123456789`"');
});

test('P5: string functions that no deadline could stop are bounded', () => {
  expect(select("contains(pad_left('b', `9`, 'a'), 'ab')")).toBe('true');
  const search = "contains(pad_left('b', `200000`, 'a'), pad_left('c', `5000`, 'a'))";
  expect(() => select(search)).toThrow('too costly');
  expect(() => select(`let $a = n in ${search}`)).toThrow('too costly');
  expect(() => select("split(pad_left('b', `200000000`, 'a'), '')")).toThrow(RangeError);
});
