import { expect, test } from '@jest/globals';
import { MIB } from '#shared/contracts';
import { assertFitsMessage, fitsAsText } from './inline-files.js';

test('text is measured as JSON', async () => {
  expect(await fitsAsText('plain', 'x'.repeat(6 * MIB))).toBe(true);
  expect(await fitsAsText('escaped', '\u0001'.repeat(6 * MIB))).toBe(false);
});

test('a file may have 24 MiB', () => {
  expect(() => assertFitsMessage(24 * MIB, '')).not.toThrow();
  expect(() => assertFitsMessage(24 * MIB + 1, 'Download it.')).toThrow(/over 24 MiB.* Download it\./);
});
