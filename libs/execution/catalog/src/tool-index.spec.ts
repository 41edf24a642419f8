import { expect, test } from '@jest/globals';
import { ToolIndex } from './tool-index.js';

test('a name that is doubled finds the tool, and no other long name does', () => {
  const index = new ToolIndex([{ id: 'a-b', tier: 'SAFE' } as any], []);

  expect(index.find('a_b:a-b')?.name).toBe('a-b');
  for (const name of ['a_b__a_c', 'a_b___a_b', '__', '', '_'.repeat(1_000_001)])
    expect(index.find(name)).toBeUndefined();
});
