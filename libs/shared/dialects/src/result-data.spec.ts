import { expect, test } from '@jest/globals';
import { MAX_PARSED_VALUES } from '#shared/contracts';
import { isTextOfData } from './result-data.js';

test('text with more values than may be parsed is not compared with the data', () => {
  const [few, many] = [3, MAX_PARSED_VALUES + 1].map((length) => Array.from({ length }, () => 0));
  expect([few, many].map((data) => isTextOfData(JSON.stringify(data), data))).toEqual([true, false]);
});
