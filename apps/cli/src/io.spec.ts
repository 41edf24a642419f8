import { PassThrough } from 'node:stream';
import { afterEach, expect, jest, test } from '@jest/globals';
import { readSecret } from './io.js';

afterEach(() => void jest.restoreAllMocks());

function paste(text: string) {
  const terminal = Object.assign(new PassThrough(), { isTTY: true });
  jest.spyOn(process, 'stdin', 'get').mockReturnValue(terminal as any);
  jest.spyOn(process.stderr, 'write').mockReturnValue(true);
  const reading = readSecret('Value: ');
  terminal.write(text);
  return reading;
}

test.each(['one\r', 'one\r\n', 'one\n\n'])('the prompt takes %j', async (text) => {
  expect(await paste(text)).toBe('one');
});

test.each(['one\rtwo', 'one\ntwo\n', '\rone\r'])('the prompt refuses %j', async (text) => {
  await expect(paste(text)).rejects.toThrow('Pipe the value in');
});
