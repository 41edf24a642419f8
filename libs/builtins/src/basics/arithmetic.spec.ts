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
])('%s = %d', (expression, value) => {
  expect(evaluate(expression)).toBe(value);
});

test.each([
  ['1 / 0', 'division by zero'],
  ['9 ** 9 ** 9', 'exponent'],
  ['10 ** 400', 'too large'],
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

test('a sum of products has the value that it was built from', () => {
  const factors = fc.array(fc.integer({ min: -99, max: 99 }), { minLength: 1, maxLength: 4 });
  const property = fc.property(fc.array(factors, { minLength: 1, maxLength: 6 }), (terms) => {
    const value = terms.reduce((sum, term) => sum + term.reduce((product, factor) => product * factor), 0);
    expect(evaluate(terms.map((term) => term.join(' * ')).join(' + '))).toBe(value);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
