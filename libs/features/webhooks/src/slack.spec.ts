import { expect, test } from '@jest/globals';
import { toSlackMessage } from './slack.js';

const show = (data: object): string =>
  JSON.parse(toSlackMessage(JSON.stringify({ type: 'task.finished', user: null, data }))).blocks[0].text.text;
const longest = 'x'.repeat(500);

test('P8: a value that is cut for Slack ends in a mark', () => {
  expect(show({ output: longest })).toBe(`Skillyard: task.finished\noutput: ${longest}`);
  expect(show({ output: `${longest}y` })).toBe(`Skillyard: task.finished\noutput: ${longest}… [cut]`);
});

test("P8: a message that is cut for Slack ends in a mark, within Slack's limit", () => {
  const text = show(Object.fromEntries([...'abcdefg'].map((name) => [name, longest])));
  expect(text).toMatch(/x… \[cut\]$/);
  expect(text.length).toBeLessThanOrEqual(3000);
});
