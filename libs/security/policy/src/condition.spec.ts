import { expect, test } from '@jest/globals';
import { areQuick, findMatch } from './condition.js';

const variables: any = { user: 'ada', args: { n: 1, a: [1], b: [1], text: 'a' }, tool: { readOnly: true } };

test.each([
  ['user == "blocked"', true],
  ['args.n > 100.0 || !tool.readOnly && user in ["a", "b"]', true],
  ['args.a == args.b', false],
  ['1 in args.a', false],
  ['args.text.matches("a+")', false],
  ['args.a.all(x, x == 1)', false],
  ['args.text + args.text == "aa"', false],
  [`user == "${'a'.repeat(2000)}"`, false],
])('P5: only a short comparison with literals runs without a deadline (case %#)', (source, isQuick) => {
  expect(areQuick([source])).toBe(false);
  expect(findMatch({ sources: [source], variables })?.error).toBeUndefined();
  expect(areQuick([source])).toBe(isQuick);
});
