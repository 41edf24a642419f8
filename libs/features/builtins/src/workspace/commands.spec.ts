import { expect, test } from '@jest/globals';
import { Scrubber } from '#security/vault';
import { withStreams } from './commands.js';

test('a stream that is cut to fit is named', () => {
  const finish = (stdout: string) =>
    withStreams(
      { output: '' },
      0,
      { stdout, stderr: 'e', undecodable: { stdout: false, stderr: false } },
      200,
      new Scrubber(),
    );

  expect(finish('a')).toEqual({ output: '', data: { exitCode: 0, stdout: 'a', stderr: 'e' } });
  expect(finish('a'.repeat(300))).toMatchObject({
    truncated: true,
    data: { stdout: 'a'.repeat(100), stderr: 'e', truncatedFields: ['stdout'] },
  });
});

test('P6: a cut leaves no start of a secret', () => {
  const scrubber = new Scrubber();
  scrubber.add('sk-0123456789abcdef');
  const stdout = `${'a'.repeat(89)}\nsk-0123456789abcdef${'a'.repeat(200)}`;
  const streams = { stdout, stderr: '', undecodable: { stdout: false, stderr: false } };
  expect(withStreams({ output: '' }, 0, streams, 200, scrubber).data).toMatchObject({
    stdout: `${'a'.repeat(89)}\n`,
  });
});
