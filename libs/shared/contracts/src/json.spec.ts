import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import {
  findInexactNumber,
  markRoundedIntegers,
  isSlowToParse,
  measureJson,
  parseExactJson,
  quoteLongIntegers,
} from './json.js';

const seeded = { seed: 1, numRuns: 300 };
const longIntegers = fc.bigInt(-(10n ** 25n), 10n ** 25n);

test('a long integer in a reply keeps its digits, wherever it stands', async () => {
  await fc.assert(
    fc.property(longIntegers, fc.string(), (integer, text) => {
      const label = `${text}\\"${integer}`;
      const json = `{"a":[${integer},0.12345678901234567],"b":${JSON.stringify(label)},"c":${integer}}`;
      const { a, b, c } = JSON.parse(quoteLongIntegers(json));
      expect([BigInt(a[0]), a[1], b, BigInt(c)]).toEqual([
        integer,
        Number('0.12345678901234567'),
        label,
        integer,
      ]);
    }),
    seeded,
  );
});

test('a long integer in a request is passed on exactly, or found', async () => {
  await fc.assert(
    fc.property(longIntegers, (integer) => {
      const value = JSON.parse(markRoundedIntegers(`{"ids":[1,${integer}]}`));
      const path = findInexactNumber(value);
      if (path) expect(path).toEqual(['ids', '1']);
      else expect(value.ids[1].toLocaleString('en', { useGrouping: false })).toBe(String(integer));
    }),
    seeded,
  );
});

test.each([
  ['9007199254740991', false],
  ['1766783261123000000', false],
  ['6.02214076e23', false],
  ['100000000000000000000', false],
  ['1000000000000000000000000000000', true],
  ['-25000000000000000000000', true],
  ['9007199254740993', true],
  ['10000000000000000001', true],
  ['1152921504606846976', true],
  ['1000000000000000001.0', true],
  ['1000000000000000000.0', false],
  ['1e999', true],
])('%s is inexact: %s', (json, isInexact) => {
  expect(findInexactNumber(JSON.parse(markRoundedIntegers(json))) !== undefined).toBe(isInexact);
});

test('a number in a reply that parsing would change is kept as text, however it is written', () => {
  const json = '[1234567890123456789.0,-1e400,1.0000000000000000000,9500000000000000.0,1e300]';
  expect(JSON.parse(quoteLongIntegers(json))).toEqual(['1234567890123456789.0', '-1e400', 1, 95e14, 1e300]);
});

test('JSON that is sent on is refused rather than rounded', () => {
  expect(parseExactJson('{"id":9007199254740991}')).toEqual({ id: 9007199254740991 });
  expect(() => parseExactJson('{"id":9007199254740993}')).toThrow('id is too large');
});

test('brackets in strings are not nesting', () => {
  expect(measureJson('{"a":["\\"[[[",{}]}')).toEqual({
    deepest: 3,
    values: 5,
    weight: 8,
    unclosed: 0,
    longKeys: 0,
  });
  expect(measureJson('{"a":[1,"]}')).toEqual({ deepest: 2, values: 4, weight: 7, unclosed: 2, longKeys: 0 });
  const long = 'k'.repeat(16_384);
  expect(measureJson(`{"${long}" :"${long}","${long.slice(1)}":["${long}"],"a":1}`).longKeys).toBe(1);
});

test.each(['No such order 12345678901234567890', '/messages?session=ab3e812f', '3e812fa'])(
  'text that is not JSON stays as it is: %s',
  (text) => {
    expect([quoteLongIntegers(text), markRoundedIntegers(text)]).toEqual([text, text]);
  },
);

test('P5: many different keys are slow to parse, and the keys that records repeat are not', () => {
  const keyed = (length: number, value: unknown) => Array.from({ length }, (_, n) => [`k${n}`, value]);
  const record = Object.fromEntries(keyed(10, 0));
  expect(isSlowToParse(JSON.stringify(Array(45_000).fill(record)))).toBe(false);
  expect(isSlowToParse(JSON.stringify(Object.fromEntries(keyed(30_000, record))))).toBe(false);
  expect(isSlowToParse(JSON.stringify(Object.fromEntries(keyed(140_000, 0))))).toBe(true);
  expect(isSlowToParse(JSON.stringify(keyed(120_000, 0).map((entry) => Object.fromEntries([entry]))))).toBe(
    true,
  );
});
