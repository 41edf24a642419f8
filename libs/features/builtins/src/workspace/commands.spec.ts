import { expect, test } from '@jest/globals';
import { withStreams } from './commands.js';

test('a stream that is cut to fit is named', () => {
  const finish = (stdout: string) =>
    withStreams(
      { output: '' },
      0,
      { stdout, stderr: 'e', undecodable: { stdout: false, stderr: false } },
      200,
    );

  expect(finish('a')).toEqual({ output: '', data: { exitCode: 0, stdout: 'a', stderr: 'e' } });
  expect(finish('a'.repeat(300))).toMatchObject({
    truncated: true,
    data: { stdout: 'a'.repeat(100), stderr: 'e', truncatedFields: ['stdout'] },
  });
});
