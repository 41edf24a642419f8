import { expect, test } from '@jest/globals';
import { toResult } from './host-protocol.js';

test('an error is put before the output, unless the output holds its start', () => {
  const output = 'a'.repeat(200);

  expect(toResult({ output, error: 'b' }).output).toBe(`b\n${output}`);
  expect(toResult({ output, error: `${output}b` })).toMatchObject({
    output,
    error: { message: `${output}b` },
  });
});
