import { expect, test } from '@jest/globals';
import { createReferenceFiller } from './connectors.js';

test('P5: references are filled up to a total for all texts', () => {
  const fill = createReferenceFiller();
  expect(fill('${A}/$%7BA%7D/${B}', { A: 'a' })).toBe('a/a/${B}');
  const fillTen = () => fill('${A}'.repeat(10), { A: 'a'.repeat(65_536) });
  expect(fillTen()).toHaveLength(655_360);
  expect(fillTen).toThrow('over 1 MiB');
});
