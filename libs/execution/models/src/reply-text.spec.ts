import { expect, test } from '@jest/globals';
import { MAX_REPLY_VALUES, prepareReply } from './reply-text.js';

const ARGS = '{"id":1234567890123450001,"count":2,"note":"a \\"b\\""}';
const EXACT = { id: '1234567890123450001', count: 2, note: 'a "b"' };

test("P8: a long integer in a model's tool call keeps its digits", () => {
  expect(JSON.parse(prepareReply(`{"input":${ARGS}}`, 'anthropic')).input).toEqual(EXACT);
  expect(
    JSON.parse(JSON.parse(prepareReply(JSON.stringify({ arguments: ARGS }), 'openai')).arguments),
  ).toEqual(EXACT);
});

test.each(['anthropic', 'gemini'] as const)(
  "P8: a tool's own `arguments` from %s stay as they are",
  (provider) => {
    const reply = JSON.stringify({ input: { arguments: ARGS } });
    expect(prepareReply(reply, provider)).toBe(reply);
  },
);

test('P5: a reply with too many values is not parsed', () => {
  expect(() => prepareReply(`[${'{},'.repeat(MAX_REPLY_VALUES)}{}]`, 'openai')).toThrow('values');
});

test("P5: the values in all the calls' arguments count together", () => {
  const call = { arguments: JSON.stringify({ a: Array(MAX_REPLY_VALUES * 0.6).fill(0) }) };
  expect(JSON.parse(prepareReply(JSON.stringify([call]), 'openai'))).toEqual([call]);
  expect(() => prepareReply(JSON.stringify([call, call]), 'openai')).toThrow('values');
});
