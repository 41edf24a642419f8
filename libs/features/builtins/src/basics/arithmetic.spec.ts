import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { evaluate } from './arithmetic.js';

test.each([
  ['1 + 2 * 3', 7],
  ['2 ** 3 ** 2', 512],
  ['2 ^ 10', 1024],
  ['-2 ** 2', -4],
  ['(-2) ^ 2', 4],
  ['2 ** -1', 0.5],
  ['3 - -2 * 2', 7],
  ['5 -2^2', 1],
  ['-7 // 2', -4],
  ['-7 % 3', 2],
  ['7 % -3', -2],
  ['round(pi, 2)', 3.14],
  ['max(1, sqrt(16), 2)', 4],
  ['log(8, 2)', 3],
  ['1e3 / 8', 125],
  ['-0', 0],
  ['7**77 % 13', 11],
  ['7.0**77 / 7 % 13', 9],
  ['9007199254740993 - 9007199254740992', 1],
  ['1e16 + 1 - 1e16', 1],
  ['0.1 + .2', 0.3],
  ['0.3 // 0.1', 3],
  ['1 / 3', 1 / 3],
  ['round(1.005, 2)', 1.01],
  ['round(-2.5)', -3],
  ['ceil(-1.5) + floor(-sqrt(2))', -3],
  ['10 ** 30', 1e30],
  ['0e-99999999 + 0 * pi + 0 / pi + 0 ** 0.5 + sin(0) + log(1)', 0],
  ['1e-200 * 1e-200 * 1e300', 1e-100],
  ['1 / (1 + 2 * exp(-1000))', 1],
  ['floor(-exp(-1000))', -1],
  ['1e-310', 1e-310],
  ['round(log((1.0001 ** 1000) ** 1000))', 100],
])('%s = %d', (expression, value) => {
  expect(evaluate(expression).value).toBe(value);
});

test.each([
  ['1 / 0', 'division by zero'],
  ['9 ** 9 ** 9', 'exponent'],
  ['10 ** 400', 'too large'],
  ['log(5, 0)', 'not a real number'],
  ...[
    'exp(-1000) * exp(700) * exp(700)',
    'exp(-1000) / exp(-999)',
    'pi * 1e-200 * 1e-200 * 1e300',
    'sqrt(1e-400)',
    'log(exp(-1000))',
  ].map((expression) => [expression, 'a very small number was rounded']),
  ['sqrt(2) ** 200 % 13', 'digits that were lost'],
  ['pi + 1e20 - 1e20', 'digits that were lost'],
  ['sin(10 ** 30)', 'digits that were lost'],
  ['sqrt(-1)', 'not a real number'],
  ['process.exit()', 'not one arithmetic'],
  ['constructor(1)', 'not a known function'],
  ['1 << 2', 'not an arithmetic operator'],
  ['1,000 + 1', 'not one arithmetic'],
  ['"1" + 1', 'not one arithmetic'],
  ['sqrt()', 'cannot take 0'],
  ['2 *', 'Expected'],
  ['-', 'Expected'],
])('%s is refused', (expression, cause) => {
  expect(() => evaluate(expression)).toThrow(cause);
});

test('a large integer keeps every digit, and a large rounded number says so', async () => {
  expect(evaluate('2 ** 64')).toEqual({ value: '18446744073709551616', text: '18446744073709551616' });
  expect(evaluate('10 ** 17 / 3').text).toBe('about 3.3333333333333332e+16');
  const large = fc.bigInt({ min: 1n, max: 10n ** 40n });
  const property = fc.property(large, large, large, (a, b, c) => {
    expect(evaluate(`(${a} * ${b} + ${c}) // ${c} + ${a} ** 3 % ${b}`).text).toBe(
      String((a * b + c) / c + (a ** 3n % b)),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a sum of products has the value that it was built from', async () => {
  const factors = fc.array(fc.integer({ min: -99, max: 99 }), { minLength: 1, maxLength: 4 });
  const property = fc.property(fc.array(factors, { minLength: 1, maxLength: 6 }), (terms) => {
    const value = terms.reduce((sum, term) => sum + term.reduce((product, factor) => product * factor), 0);
    expect(evaluate(terms.map((term) => term.join(' * ')).join(' + ')).value).toBe(value);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each(['1e-400', '1e-99999999', 'pi / 1e200 / 1e200', 'exp(-1000)', '(pi / 10) ** 1000'])(
  '%s is said to be only about zero',
  (expression) => {
    expect(evaluate(expression)).toEqual({ value: 0, text: 'about 0' });
  },
);
