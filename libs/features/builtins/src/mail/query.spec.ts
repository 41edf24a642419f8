import { expect, test } from '@jest/globals';
import { noteOperators, parseQuery } from './query.js';

test.each([
  ['TERMS AND CONDITIONS', true],
  ['Portland OR', true],
  ['Re:(urgent)', false],
])('%s is searched for as words, with a note: %s', (query, isNoted) => {
  expect(parseQuery(query)).toEqual(query.split(' ').map((text) => ({ text })));
  expect(noteOperators(query) !== '').toBe(isNoted);
});

test.each(['from:bo OR from:cy', 'from:bo AND is:unread', 'subject:(a b)', '{from:bo from:cy}'])(
  'P8: %s is refused',
  (query) => {
    expect(() => parseQuery(query)).toThrow('not supported');
  },
);
