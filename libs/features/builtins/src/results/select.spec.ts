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

const copies = (count: number) => `[${Array(count).fill('@').join()}]`;
const MEGABYTE = "pad_left('中', `1000000`, 'a')";

test.each([
  ['many joins', `${MEGABYTE} | length(map(&join('', ${copies(60)}), ${copies(30)}))`],
  ['one join', `${MEGABYTE} | join('', ${copies(500)})`],
  ['to_string', `${MEGABYTE} | to_string(${copies(500)})`],
  ['replace', `${MEGABYTE} | replace(@, 'a', pad_left('b', \`500\`))`],
  ['flattening', `${MEGABYTE} | split(@, '') | ${copies(500)}[]`],
])('P5: %s cannot build more than a thread holds', (_, expression) => {
  expect(() => select(expression)).toThrow('Too long');
  expect(select("join('-', ['a', 'b'])")).toBe('"a-b"');
});

test('P5: many references to one text are not written out', () => {
  expect(() => select(`${MEGABYTE} | ${copies(2000)}`)).toThrow('Pick less');
});

test('a replacement is literal, and flattening takes one level', () => {
  expect(select("replace('abab', 'a', '$&$`', `1`)")).toBe('"$&$`bab"');
  expect(select('`[[1, [2]], 3]`[]')).toBe('[1,[2],3]');
});
