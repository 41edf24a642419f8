import { expect, test } from '@jest/globals';
import { listPackages, pinVersions } from './pins.js';

const withLines = (count: number) => new Map([['requirements.txt', Buffer.from('httpx\n'.repeat(count))]]);

test('a list of requirements that no import wrote is neither scanned nor changed', () => {
  expect(listPackages(withLines(1)).python).toEqual(['httpx']);
  const long = withLines(20_000);
  expect(listPackages(long).python).toEqual([]);
  expect(pinVersions(long, { httpx: '1.0' }).get('requirements.txt')).toBe(long.get('requirements.txt'));
});
