import { expect, test } from '@jest/globals';
import { areQuick, areSmall, findMatch } from './condition.js';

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

const run = (source: string, args: object) =>
  findMatch({ sources: [source], variables: { ...variables, args } });

test.each([
  'args.a.contains(args.b)',
  'args.a.indexOf(args.b) == 2 && args.a.indexOf(args.b, 1) == 2',
  'args.a.lastIndexOf(args.b) == 2 && args.a.lastIndexOf(args.b, 1) < 0',
  '[1].all(x, args.a.split(args.b) == ["ab", ""] && args.a.split(args.b, 1).size() == 1)',
])('P5: %s works, and refuses a search that no deadline could stop', (source) => {
  expect(run(source, { a: 'abc', b: 'c' })).toEqual({ position: 0 });
  expect(run(source, { a: 'a'.repeat(200_000), b: 'a'.repeat(5000) })?.error).toContain('too costly');
});

test.each([
  'cel.bind(b, args.a + args.a, cel.bind(c, b + b, (c + c).split("").size() > 0))',
  '[1, 2, 3, 4, 5, 6].map(x, "").join(args.a).size() > 0',
  `[${Array(600).fill(1).join()}].map(x, args.a).join().size() > 0`,
])('P5: %s may not build so long a value', (source) => {
  expect(run(source, { a: 'a' })).toEqual({ position: 0 });
  expect(run(source, { a: 'a'.repeat(1_000_000) })?.error).toContain('longer than');
});

test('P5: join sums its parts before it builds anything', () => {
  expect(
    run('args.l.join() == "ab" && args.l.join("-") == "a-b" && [].join("-") == ""', { l: ['a', 'b'] }),
  ).toEqual({ position: 0 });
  expect(run('args.l.join() == ""', { l: ['a', 1] })?.error).toContain('only strings');
  // Longer than any string that V8 can build.
  const args = { l: Array(2000).fill(1), s: 'a'.repeat(1_000_000) };
  expect(run('args.l.map(x, args.s).join("") == ""', args)?.error).toContain('longer than 4194304');
});

test('a pattern may come from the call', () => {
  expect(run('"x1".matches(args.pattern)', { pattern: '^x\\d$' })).toEqual({ position: 0 });
  expect(run('"x1".matches(args.pattern)', { pattern: '^y' })).toBeUndefined();
});

test('P5: only a small call is compared without a deadline', () => {
  const m = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`k${index}`, 0]));
  expect(areSmall({ ...variables, args: { text: 'a'.repeat(10_000) } })).toBe(true);
  expect(areSmall({ ...variables, args: { deep: [{ m }] } })).toBe(false);
});

test.each([
  'args.l.map(x, bytes(args.s)).size() > 0',
  'cel.bind(b, bytes(args.s), args.l.map(x, b + b).size() > 0)',
  'cel.bind(b, bytes(args.s), args.l.map(x, b.hex()).size() > 0)',
  'cel.bind(b, bytes(args.s), args.l.map(x, string(b)).size() > 0)',
])('P5: %s may build only so many bytes, each time that it runs', (source) => {
  const s = 'a'.repeat(1_000_000);
  expect(run(source, { s, l: Array(100).fill(0) })?.error).toContain('more than 67108864 bytes');
  expect(run(source, { s, l: Array(10).fill(0) })).toEqual({ position: 0 });
});

test.each([
  ['args.constructor == "a"', { constructor: 'a' }],
  ['args.n == 1.0 && has(args.constructor)', { n: 1, constructor: null }],
  ['args.cars.exists(car, car.constructor == "a")', { cars: [{ constructor: 'a' }] }],
  ['args.a == args.b', { a: { constructor: 'a' }, b: { constructor: 'a' } }],
  ['args.options == {"force": true}', { constructor: 'a', options: { force: true } }],
  ['"n" in args && args.size() == 2 && args.exists(key, key == "n")', { constructor: 'a', n: 1 }],
  ['args["n"] == 1.0 && args.?n.orValue(0.0) == 1.0 && args[?"n"].hasValue()', { constructor: 'a', n: 1 }],
  ['!has(args.constructor)', {}],
])('%s holds, whatever the fields are named', (source, args) => {
  expect(run(source, args)).toEqual({ position: 0 });
});
