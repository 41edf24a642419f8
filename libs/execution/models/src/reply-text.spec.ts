import { expect, test } from '@jest/globals';
import { findNumberFlaw, MAX_REPLY_VALUES, prepareReply } from './reply-text.js';

const ARGS = '{"id":1234567890123450001,"count":2,"note":"a \\"b\\""}';

test('P8: a number that parsing would round is found in the call, with its digits', () => {
  const flaw = expect.stringMatching(/^1234567890123450001 is too large/);
  expect(findNumberFlaw(JSON.parse(prepareReply(`{"input":${ARGS}}`, 'anthropic')).input)).toEqual(flaw);
  const { arguments: text } = JSON.parse(prepareReply(JSON.stringify({ arguments: ARGS }), 'openai'));
  expect(findNumberFlaw(JSON.parse(text))).toEqual(flaw);
});

test('digits in a string, and a long number that is exact, stay as they are', () => {
  const exact = '{"a":"1234567890123450001","b":9007199254740991,"c":1000000000000000000}';
  expect(prepareReply(exact, 'anthropic')).toBe(exact);
  expect(findNumberFlaw(JSON.parse(exact))).toBeUndefined();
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
