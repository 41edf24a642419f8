import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { parseWasp } from './wasp-syntax.js';

const parseArgs = (text: string) => parseWasp(`<skill>f(${text})</skill>`).steps[0]?.[0]?.args;
const RUNS = { seed: 5, numRuns: 300 };

test.each([
  ['a="x y", b=\'z\'', { a: 'x y', b: 'z' }],
  ['a="""say "hi"\\n""" b=\'\'\'it\'s\'\'\'', { a: 'say "hi"\\n', b: "it's" }],
  ['a="1\\n2\\t\\"q\\" \\\\ \\d"', { a: '1\n2\t"q" \\\\ \\d' }],
  ['n=5, q="x"', { n: '5', q: 'x' }],
  ['\n a = "two\nlines"\n a="last"', { a: 'last' }],
  ['{a=""; b=1 },', { a: '', b: '1' }],
  ['code="print(f(1))"', { code: 'print(f(1))' }],
])('reads %j', (text, args) => expect(parseArgs(text)).toEqual(args));

test('keeps the order written, groups, and runs a repeated call once', () => {
  const [a, b, c, d] = [...'abcd'].map((name) => `<skill> ${name} ( ) </skill>`);
  const { steps, text } = parseWasp(`Use <skill> tags. ${a}<parallel>${b}${c}${b}</parallel>${a}${d} Done.`);
  expect(steps.map((step) => step.map(({ name }) => name))).toEqual([['a'], ['b', 'c'], ['d']]);
  expect(text).toBe('Use <skill> tags.  Done.');
});

test.each([
  '<skill>f(a="open)</skill>',
  '<skill>f(a="x"',
  '<skill>f</skill>',
  '<skill>f(expression=2 + 3)</skill>',
  '<skill>f(content="say "hi" now")</skill>',
  '<skill>f("Asia/Tokyo")</skill>',
  '<skill>f("x=1", 7, a="")</skill>',
])('%s is flawed, not dropped', (text) => {
  expect(parseWasp(text).steps).toEqual([[expect.objectContaining({ name: 'f', flaw: expect.any(String) })]]);
});

const pieces = fc.constantFrom(
  '"',
  "'",
  '"""',
  ' ',
  '\n',
  ',',
  '=',
  '(',
  ')',
  'a',
  'é',
  '😀',
  '<skill>',
  '<parallel>',
);
const textFrom = (unit: fc.Arbitrary<string>) =>
  fc.array(unit, { maxLength: 30 }).map((parts) => parts.join(''));

test('any value survives each quoting form that can hold it', async () => {
  await fc.assert(
    fc.property(textFrom(pieces), fc.constantFrom('"', "'"), (value, quote) => {
      expect(parseArgs(`a=${quote}${value.replaceAll(quote, `\\${quote}`)}${quote}, z=1`)).toEqual({
        a: value,
        z: '1',
      });
      const [raw, fence] = [value.replaceAll(quote, ''), quote.repeat(3)];
      expect(parseArgs(`a=${fence}${raw}${fence} z=1`)).toEqual({ a: raw, z: '1' });
    }),
    RUNS,
  );
});

test('any text is read without an error, into steps that are not empty', async () => {
  const soup = textFrom(fc.oneof(pieces, fc.constantFrom('\\', '<skill>f(', ')</skill>', '</parallel>')));
  await fc.assert(
    fc.property(soup, (text) => parseWasp(text).steps.every((step) => step.length > 0)),
    RUNS,
  );
});

// Quadratic work on two million characters would take hours.
test.each([
  '<skill>',
  '<skill>f(',
  '<parallel>',
  ' ',
  'a',
  ') ',
  'a="""',
  '\\"',
  "'",
  'a =',
  '<skill>f()</skill>',
])('a long run of %j is read to its end', (piece) => {
  const run = piece.repeat(2_000_000 / piece.length);
  for (const text of [run, `<skill>${run}`, `<skill>f(${run})</skill>`])
    expect(parseWasp(text).steps.length).toBeLessThan(4);
});

test('P8: a call that is only quoted in an argument does not run', () => {
  const content = 'Try <skill>echo(text="a")</skill> or <skill>shell(command="rm old.csv")</skill>.';
  expect(parseWasp(`<skill>write_file(content="""${content}""")</skill>`).steps).toEqual([
    [{ name: 'write_file', args: { content } }],
  ]);
  expect(parseWasp(`<skill>write_file(content="""${content})</skill>`).steps).toEqual([
    [expect.objectContaining({ name: 'write_file', flaw: expect.stringContaining('never closed') })],
  ]);
});
