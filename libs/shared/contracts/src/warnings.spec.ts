import { expect, test } from '@jest/globals';
import { unknownNameWarning } from './warnings.js';

test('P5: only the first 64 characters of the first 5,000 names are compared', () => {
  const stem = 'a'.repeat(64);
  expect(unknownNameWarning('w', `${stem}z`, 'k', [`${stem}bbb`, `${stem}zz`])).toContain(
    `are: ${stem}bbb, `,
  );
  expect(unknownNameWarning('w', 'echo', 'k', [...Array(5000).fill('x'), 'echos'])).toContain(
    'are: x, x, x.',
  );
});
