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

test.each([
  ['invoice -2025', [{ text: 'invoice' }, { not: { text: '2025' } }]],
  ['-@spam.com', [{ not: { text: '@spam.com' } }]],
  ['"-5" - --force', [{ text: '-5' }, { text: '-' }, { text: '--force' }]],
])('P8: a minus excludes the term after it: %s', (query, criteria) => {
  expect(parseQuery(query)).toEqual(criteria);
});

test('P8: brackets are noted, unless they are in quotes', () => {
  for (const query of ['{a b}', '(invoice receipt)', '-(a b)'])
    expect(noteOperators(query)).toContain('Brackets');
  expect(noteOperators('"(a b)"')).toBe('');
});
