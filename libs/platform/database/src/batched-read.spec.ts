import { expect, test } from '@jest/globals';
import { readInBatches } from './batched-read.js';

test.each([
  [0, Infinity, [34]],
  [68, Infinity, [34, 34, 34]],
  [100, 40, [34, 6]],
])('%d rows with a limit of %d are read in slices of %j', async (count, limit, slices) => {
  const all = Array.from({ length: count }, (_, index) => ({ index }));
  const [rows, takes]: [object[], number[]] = [[], []];
  const read = (last: { index: number } | undefined, take: number) => {
    takes.push(take);
    return Promise.resolve(all.slice(last ? last.index + 1 : 0).slice(0, take));
  };
  for await (const row of readInBatches(read, limit)) rows.push(row);
  expect([rows, takes]).toEqual([all.slice(0, limit), slices]);
});
