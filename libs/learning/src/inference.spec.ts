import { expect, test } from '@jest/globals';
import { inferSequence, reproduces } from './inference.js';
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
const toolsOf = (...names: string[]) => findPatterns(sessions(...names)).map(({ tools }) => tools.join(''));

test('a pattern needs three sessions and unbroken successes, and is taken at its longest', () => {
  expect(toolsOf('ababab', 'ab')).toEqual([]);
  expect(toolsOf('ab', 'ab', 'aXb')).toEqual([]);
  expect(toolsOf('xabc', 'abcy', 'abc')).toEqual(['abc']);
  expect(toolsOf('abc', 'abc', 'abc', 'ab')).toEqual(['ab', 'abc']);
  expect(toolsOf('abcdef', 'abcdef', 'abcdef')).toEqual(['abcde', 'bcdef']);
});

test('arguments are told apart as constant, parameter, optional, or taken from an earlier step', () => {
  const calls = ['Oslo', 'Lima', 'Pune'].flatMap((city, index) => [
    call(city, 'find', { city, lang: 'en' }, { hits: [{ id: 70 + index }] }),
    call(city, 'save', { id: 70 + index, title: `Trip to ${city}!`, ...(index === 0 && { note: 'first' }) }),
  ]);
  const [pattern] = findPatterns(calls);
  const sequence = inferSequence(pattern!, () => ({ properties: { city: { type: 'string' } } }));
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
  expect(sequence.inputSchema).toEqual({
    type: 'object',
    properties: { city: { type: 'string' }, note: {} },
    required: ['city'],
  });
  expect(reproduces(sequence, pattern!.runs)).toBe(true);
  expect(reproduces(sequence, pattern!.runs.toReversed())).toBe(false);
});
