import { expect, test } from '@jest/globals';
import { inferSequence, reproducesRuns } from './inference.js';
import { describeParameters } from './parameters.js';
import { findPatterns } from './patterns.js';

const call = (session: string, tool: string, args = {}, data: unknown = null, succeeded = true) => ({
  id: '',
  session,
  tool,
  args,
  data,
  output: '',
  succeeded,
});
const sessions = (...names: string[]) =>
  names.flatMap((tools, index) =>
    [...tools].map((tool) => call(`s${index}`, tool.toLowerCase(), {}, null, tool === tool.toLowerCase())),
  );
const findToolRuns = (...names: string[]) =>
  findPatterns(sessions(...names)).map(({ tools }) => tools.join(''));

test('a pattern needs three sessions and unbroken successes, and is taken at its longest', () => {
  expect(findToolRuns('ababab', 'ab')).toEqual([]);
  expect(findToolRuns('ab', 'ab', 'aXb')).toEqual([]);
  expect(findToolRuns('xabc', 'abcy', 'abc')).toEqual(['abc']);
  expect(findToolRuns('abc', 'abc', 'abc', 'ab')).toEqual(['ab', 'abc']);
  expect(findToolRuns('abcdef', 'abcdef', 'abcdef')).toEqual(['abcde', 'bcdef']);
});

test('arguments are told apart as constant, parameter, optional, or taken from an earlier step', () => {
  const calls = ['Oslo', 'Lima', 'Pune'].flatMap((city, index) => [
    call(city, 'find', { city, lang: 'en' }, { hits: [{ id: 70 + index }] }),
    call(city, 'save', { id: 70 + index, title: `Trip to ${city}!`, ...(index === 0 && { note: 'first' }) }),
  ]);
  const [pattern] = findPatterns(calls);
  const sequence = inferSequence(pattern!);
  expect(sequence.steps).toEqual([
    { tool: 'find', args: { city: { param: 'city' }, lang: { value: 'en' } } },
    {
      tool: 'save',
      args: {
        id: { step: 0, path: ['data', 'hits', 0, 'id'] },
        title: { param: 'city', prefix: 'Trip to ', suffix: '!' },
        note: { param: 'note' },
      },
    },
  ]);
  expect(
    describeParameters(sequence.parameters, () => ({ properties: { city: { type: 'string' } } })),
  ).toEqual({
    type: 'object',
    properties: { city: { type: 'string' }, note: {} },
    required: ['city'],
  });
  expect(reproducesRuns(sequence, pattern!.runs)).toBe(true);
  expect(reproducesRuns(sequence, pattern!.runs.toReversed())).toBe(false);
});

function learn(result: (name: string) => unknown, second: (name: string) => object) {
  const calls = ['Ann', 'Bob', 'Cyd'].flatMap((name) => [
    call(name, 'hello', { name, lang: 'english' }, result(name)),
    call(name, 'echo', second(name)),
  ]);
  const { steps, followsResults } = inferSequence(findPatterns(calls)[0]!);
  return followsResults ? steps[1]!.args : 'not proposed';
}

test('P8: an argument follows the live result, not the text that was recorded', () => {
  expect(
    learn(
      (name) => ({ name, path: `/v1/${name}` }),
      (name) => ({ message: `Went to /v1/${name}` }),
    ),
  ).toEqual({
    message: { step: 0, path: ['data', 'path'], prefix: 'Went to ', suffix: '' },
  });
  expect(
    learn(
      () => ({ bucket: 'main-store', id: 7, count: 1, lang: 'english' }),
      () => ({ into: 'main-store', account_id: 7, limit: 1, lang: 'english' }),
    ),
  ).toEqual({
    into: { step: 0, path: ['data', 'bucket'] },
    account_id: { step: 0, path: ['data', 'id'] },
    limit: { value: 1 },
    lang: { value: 'english' },
  });
});

test.each<[string, (name: string) => unknown, (name: string) => object]>([
  [
    'two results',
    (name) => ({ host: 'eu.test', path: `/${name}` }),
    (name) => ({ url: `https://eu.test/${name}` }),
  ],
  [
    'the last item of a list',
    (name) => ({ builds: [{ id: 'first' }, { id: 'second' }, { id: `of-${name}` }] }),
    (name) => ({ build: `of-${name}` }),
  ],
  [
    'an item picked from a list',
    () => ({ rooms: ['general', 'random', 'alerts'] }),
    () => ({ to: 'random' }),
  ],
  ['a result inside fixed text', () => ({ region: 'west' }), () => ({ note: 'Moved to west today' })],
  ['a short number inside fixed text', () => ({ count: 42 }), () => ({ note: 'In stock: 42' })],
  ['a number before its unit', () => ({ latency: 25 }), () => ({ note: 'Took 25ms' })],
  ['a number without its unit', () => 'Free: 80GB', () => ({ quota: 80 })],
  ['a short number under another name', () => ({ price: 100 }), () => ({ amount: 100 })],
  ['a short text under another name', () => ({ currency: 'EUR' }), () => ({ to: 'EUR' })],
  ['a printed line', () => 'production\n', () => ({ target: 'production' })],
  ['a printed line inside fixed text', () => 'production\n', () => ({ note: 'Deploy to production now' })],
  ["a timestamp's date", () => ({ at: '2026-12-31T04:15:00Z' }), () => ({ since: '2026-12-31' })],
  ['a tag without its v', () => ({ tag: 'v2.4.1' }), () => ({ version: '2.4.1' })],
  ['an address in prose', () => 'primary is 10.0.3.17', () => ({ host: '10.0.3.17' })],
  ['a time in prose', () => 'next free slot 14:30', () => ({ at: '14:30' })],
  ['a name in another case', () => ({ oncall: 'Alice' }), () => ({ assignee: 'alice' })],
  ['the start of a digest', () => ({ sha: '9fceb02d0ae598e95dc970b7' }), () => ({ ref: '9fceb02' })],
  ['a number in prose', () => 'Balance: 1250.75 EUR', () => ({ amount: 1250.75 })],
  ['a formatted number', () => 'Balance: 1,250.70 EUR', () => ({ body: { amount: 1250.7 } })],
  [
    'a varying number in prose',
    (name) => `Left: ${name.charCodeAt(0)}.`,
    (name) => ({ n: name.charCodeAt(0) }),
  ],
  [
    'a result inside an object',
    (name) => ({ id: `id-${name}` }),
    (name) => ({ body: { order: `id-${name}` } }),
  ],
  [
    'a word of a result',
    (name) => `Made ord_8${name.charCodeAt(0)} for you`,
    (name) => ({ order: `ord_8${name.charCodeAt(0)}` }),
  ],
])('P8: a sequence whose argument is made from %s is not proposed', (_, result, second) => {
  expect(learn(result, second)).toBe('not proposed');
});

test('P8: a fraction follows its result, and ordinary constants stop no proposal', () => {
  expect(
    learn(
      () => ({ rate: 1.5, total: 10, ok: true, at: '2031-04-05T10:30:00Z', text: '{"title":"in english"}' }),
      () => ({ factor: 1.5, limit: 10, force: true, days: 30, sort: 'title', lang: 'english' }),
    ),
  ).toEqual({
    factor: { step: 0, path: ['data', 'rate'] },
    limit: { value: 10 },
    force: { value: true },
    days: { value: 30 },
    sort: { value: 'title' },
    lang: { value: 'english' },
  });
});

test('a part of a result that the caller had sent, or a round limit, stays a constant', () => {
  expect(
    learn(
      () => ({ locale: 'ENGLISH_UK', id: 'a10000' }),
      () => ({ lang: 'english', limit: 1000 }),
    ),
  ).toEqual({
    lang: { value: 'english' },
    limit: { value: 1000 },
  });
});

test('P8: no text is made from a result that was null in a session', () => {
  const id = (name: string) => (name === 'Bob' ? null : name.length + name.charCodeAt(0));
  expect(
    learn(
      (name) => ({ id: id(name) }),
      (name) => ({ path: `/users/${id(name)}` }),
    ),
  ).toEqual({ path: { param: 'path' } });
});

test("P5: a parameter's schema is left out if it is too large or has a reference", () => {
  const properties = {
    a: { type: 'string' },
    b: { $ref: '#/$defs/b' },
    c: { default: Array(100_000).fill({}) },
  };
  const parameters = [...'abc'].map((name) => ({ name, tool: 't', argument: name, isRequired: true }));
  expect(describeParameters(parameters, () => ({ properties })).properties).toEqual({
    a: { type: 'string' },
    b: {},
    c: {},
  });
});
