import { expect, test } from '@jest/globals';
import { MIB } from '#shared/contracts';
import { fitsAsText } from './inline-files.js';

test('text is measured as JSON', async () => {
  expect(await fitsAsText('plain', 'x'.repeat(11 * MIB))).toBe(true);
  expect(await fitsAsText('escaped', '\u0001'.repeat(11 * MIB))).toBe(false);
});
