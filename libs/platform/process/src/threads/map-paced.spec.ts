import { expect, test } from '@jest/globals';
import { mapPaced } from './map-paced.js';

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
