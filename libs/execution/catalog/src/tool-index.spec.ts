import { expect, test } from '@jest/globals';
import { runChargedToTenant } from '#platform/process';
import { ToolIndex } from './tool-index.js';

test('a name that is doubled finds the tool, and no other long name does', async () => {
  const index = await ToolIndex.build('t', [{ id: 'a-b', tier: 'SAFE' } as any], []);

  expect(index.find('a_b:a-b')?.name).toBe('a-b');
  for (const name of ['a_b__a_c', 'a_b___a_b', '__', '', '_'.repeat(1_000_001)])
    expect(index.find(name)).toBeUndefined();
});

test("P5: indexing waits for the tenant's share of the event loop", async () => {
  runChargedToTenant('busy', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100));
  let hasYielded = false;
  setImmediate(() => (hasYielded = true));
  const skill = {
    name: 's',
    tools: [
      { id: 'b', tier: 'SAFE' },
      { id: 'a', tier: 'SAFE' },
    ],
  };
  const index = await ToolIndex.build('busy', [], [{ skill } as any]);
  expect([hasYielded, index.tools.map(({ name }) => name)]).toEqual([true, ['s__a', 's__b']]);
});
