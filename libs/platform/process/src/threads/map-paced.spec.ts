import { expect, test } from '@jest/globals';
import { chargeTenant } from './event-loop.js';
import { mapCharged, mapPaced } from './map-paced.js';

test('other work runs amid many items that are each too quick to count', async () => {
  const numbers = Array.from({ length: 200 }, (_, index) => index);
  let done = 0;
  const doneAtInterruption = new Promise<number>((resolve) => setImmediate(() => resolve(done)));
  const results = await mapPaced('many', numbers, (number) => {
    for (const end = performance.now() + 0.4; performance.now() < end;);
    done++;
    return -number;
  });
  expect(results).toEqual(numbers.map((number) => -number));
  expect(await doneAtInterruption).toBeLessThan(numbers.length);
});

test("work under a lock does not wait for its tenant's share", async () => {
  chargeTenant('over its share', 3_600_000);
  expect(await mapCharged('over its share', [1, 2], (item) => item * 2)).toEqual([2, 4]);
});
