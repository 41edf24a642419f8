import { expect, test } from '@jest/globals';
import { DatetimeTool } from './datetime.js';

const ask = (tz: string) => new DatetimeTool().run({ args: { tz } } as never);

test.each([
  ['BST', 'Asia/Dhaka'],
  ['ast', 'America/Anchorage'],
])('P8: the abbreviation %s is said to be read as %s', async (tz, zone) => {
  expect(await ask(tz)).toMatchObject({ data: { tz }, note: expect.stringContaining(`read as ${zone}.`) });
});

test.each(['UTC', 'gmt', '+02', 'Europe/London'])('%s needs no note', async (tz) => {
  const { error, note } = await ask(tz);
  expect({ error, note }).toEqual({});
});
