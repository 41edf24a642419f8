import { expect, test } from '@jest/globals';
import { parsePeriodBound } from './periods.js';

test.each([
  ['since', '2030-12-31', new Date(2030, 11, 31)],
  ['until', '2030-12-31', new Date(2031, 0, 1)],
  ['until', '2030-12-31T09:30', new Date(2030, 11, 31, 9, 30)],
  ['since', '2030-12-31T09:30:00+02:00', new Date('2030-12-31T07:30:00Z')],
  ['since', '2030-02-30', undefined],
  ['since', '12/31/2030', undefined],
] as const)('%s %s', (bound, text, moment) => {
  expect(parsePeriodBound(bound, text)).toBe(moment?.toISOString());
});
