import { expect, test } from '@jest/globals';
import { mapPaced } from './map-paced.js';

test('other work runs among many short steps, whose results keep their order', async () => {
  const items = Array.from({ length: 160 }, (_, index) => index);
  let hasOtherWorkRun = false;
  setImmediate(() => (hasOtherWorkRun = true));
  const results = await mapPaced('tenant', items, (item) => {
    for (const end = performance.now() + 0.5; performance.now() < end;);
    return { item, hasOtherWorkRun };
  });
  expect(results.map(({ item }) => item)).toEqual(items);
  expect(results.at(-1)?.hasOtherWorkRun).toBe(true);
});
