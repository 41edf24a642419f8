import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { Problem } from '#shared/contracts';
import { readTiming } from './phrases.js';
import { findNextFiring } from './timing.js';

// Madrid's clocks go forward on 28 March 2027 and back on 31 October.
const SPRING = '2027-03-26T12:00Z';
const AUTUMN = '2027-10-29T12:00Z';

async function firings(given: object, now: string, count: number) {
  const timing = await readTiming('tenant', { timeZone: 'Europe/Madrid', ...given }, Date.parse(now));
  const times = [];
  for (
    let at: Date | null = new Date(now);
    times.length < count && (at = findNextFiring(timing, at.getTime()));
  )
    times.push(at.toISOString().slice(5, 16));
  return times;
}

test.each([
  ['2027-03-29T09:00', '03-29T07:00'],
  ['2027-03-29', '03-29T07:00'],
  ['2027-03-29T09:00:00-05:00', '03-29T14:00'],
  ['2027-03-29 9am', '03-29T07:00'],
  ['in 20 minutes', '03-26T12:20'],
  ['in half an hour', '03-26T12:30'],
  ['1h30m', '03-26T13:30'],
  ['in 3 days', '03-29T11:00'],
  ['Tomorrow at 9am', '03-27T08:00'],
  ['monday at 9am', '03-29T07:00'],
  ['9:00', '03-27T08:00'],
  ['two hours', '03-26T14:00'],
  ['86400 seconds', '03-27T12:00'],
  ['tuesday', '03-30T10:00'],
  ['wednesday at 9am', '03-31T07:00'],
  ['6am EST', '03-27T11:00'],
  ['mañana a las 9:00', '03-27T08:00'],
])('"%s" fires once, at %s', async (at, time) => {
  expect(await firings({ at }, SPRING, 2)).toEqual([time]);
});

// It is Friday 26 March, at 10:00 in Tokyo or 15:00 in Los Angeles.
const TOKYO = ['Asia/Tokyo', '2027-03-26T01:00Z'] as const;
const LOS_ANGELES = ['America/Los_Angeles', '2027-03-26T22:00Z'] as const;

test.each([
  ['friday at 5pm', ...TOKYO, '2027-03-26T08:00'],
  ['friday at 9am', ...TOKYO, '2027-04-02T00:00'],
  ['march 26 at 5pm', ...TOKYO, '2027-03-26T08:00'],
  ['march 25 at 5pm', ...TOKYO, '2028-03-25T08:00'],
  ['december 1 at 5pm', ...TOKYO, '2027-12-01T08:00'],
  ['friday at 9am', ...LOS_ANGELES, '2027-04-02T16:00'],
  ['friday at 5pm', ...LOS_ANGELES, '2027-03-27T00:00'],
  ['2pm', ...LOS_ANGELES, '2027-03-27T21:00'],
])('"%s" is the next such time in %s', async (at, timeZone, now, time) => {
  expect((await readTiming('tenant', { at, timeZone }, Date.parse(now))).start).toBe(Date.parse(`${time}Z`));
});

test.each([
  [{ repeat: '86400 seconds' }, SPRING, ['03-27T12:00', '03-28T12:00']],
  [{ repeat: 'every mon-fri at 9am' }, SPRING, ['03-29T07:00', '03-30T07:00', '03-31T07:00']],
  [{ repeat: 'Saturday to Monday' }, SPRING, ['03-27T08:00', '03-28T07:00', '03-29T07:00', '04-03T07:00']],
  [{ repeat: 'every week at 5pm', at: '2027-04-01' }, SPRING, ['04-01T15:00', '04-08T15:00']],
  [{ repeat: 'every 2 weeks at 8am', at: 'tomorrow' }, SPRING, ['03-27T07:00', '04-10T06:00']],
  [{ repeat: 'daily at 8am', at: '2027-04-01' }, SPRING, ['04-01T06:00']],
  [{ repeat: '0 0 * * *', at: '2027-04-01' }, SPRING, ['03-31T22:00']],
  [{ repeat: '30' }, SPRING, ['03-26T12:30', '03-26T13:00']],
  [{ repeat: 'cada 2 horas' }, SPRING, ['03-26T14:00', '03-26T16:00']],
  [{ repeat: 'every hour and 30 minutes' }, SPRING, ['03-26T13:30', '03-26T15:00']],
  [{ repeat: '24h' }, SPRING, ['03-27T12:00', '03-28T12:00']],
  [{ repeat: 'daily' }, SPRING, ['03-27T12:00', '03-28T11:00']],
  [{ repeat: 'daily', at: '09:00' }, SPRING, ['03-27T08:00', '03-28T07:00']],
  [{ at: 'every weekday at 5:30pm' }, SPRING, ['03-26T16:30', '03-29T15:30']],
  [{ repeat: 'every Wednesday and Saturday' }, SPRING, ['03-27T08:00', '03-31T07:00']],
  [{ repeat: 'monthly', at: '2027-03-31T10:00' }, SPRING, ['03-31T08:00', '04-30T08:00', '05-31T08:00']],
  // 02:30 does not exist in the spring, and comes twice in the autumn.
  [{ repeat: '30 2 * * *' }, SPRING, ['03-27T01:30', '03-28T01:00', '03-29T00:30']],
  [{ repeat: '30 2 * * *' }, AUTUMN, ['10-30T00:30', '10-31T00:30', '11-01T01:30']],
])('%j repeats', async (given, now, times) => {
  expect(await firings(given, now, times.length)).toEqual(times);
});

test.each([
  [{ at: 'whenever' }, 'is not a time'],
  [{ at: 'two days before friday please' }, 'is not a time'],
  [{ at: '2027-02-30T09:00' }, 'not a real date'],
  [{ at: '2020-01-01T09:00' }, 'in the past'],
  [{ at: 'march 26 at 9am' }, 'in the past'],
  [{ at: 'last monday' }, 'in the past'],
  [{ repeat: 'weekdays at 9am to 5pm' }, 'is not a time'],
  [{ repeat: 'mon-wed-fri' }, 'is not an interval'],
  [{ repeat: '999999999 years' }, 'longest interval'],
  [{ repeat: '10s' }, 'shortest interval'],
  [{ repeat: '0 days' }, 'shortest interval'],
  [{ repeat: 'daily at 9am, at 5pm' }, 'one time of day'],
  [{ repeat: 'every day at 9am on monday' }, 'put its days first'],
  [{ repeat: 'every second hour' }, 'is not an interval'],
  [{ repeat: 'every week day' }, 'is not an interval'],
  [{ repeat: 'every 30 minutes hourly' }, 'is not an interval'],
  [{ repeat: 'every 1 and 30 minutes' }, 'is not an interval'],
  [{ repeat: 'every other fortnight' }, 'is not an interval'],
  [{ repeat: '* * * * * *' }, 'five-field'],
  [{ repeat: '0 0 31 2 *' }, 'never comes'],
  [{ at: '9am', timeZone: 'Mars/Base' }, 'not a time zone'],
])('%j is refused', async (given, cause) => {
  await expect(firings(given, SPRING, 1)).rejects.toThrow(cause);
});

test('any phrase is refused, or fires later and later', async () => {
  const words =
    'every in at on next 0 1 2.5 31 99999 9am 17:30 25:61 day days m hours month mon - fri feb tomorrow 2027-02-30 2027-03-28 * */0 @daily'.split(
      ' ',
    );
  const phrase = fc.option(
    fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 5 }).map((parts) => parts.join(' ')),
    { nil: undefined, freq: 2 },
  );
  const property = fc.asyncProperty(phrase, phrase, async (at, repeat) => {
    fc.pre(Boolean(at ?? repeat));
    const timing = await readTiming(
      'tenant',
      { timeZone: 'Europe/Madrid', at, repeat },
      Date.parse(SPRING),
    ).catch((error) => {
      if (!(error instanceof Problem)) throw error;
    });
    const first = timing && findNextFiring(timing, Date.parse(SPRING));
    if (!first) return;
    expect(first.getTime()).toBeGreaterThan(Date.parse(SPRING));
    expect(findNextFiring(timing, first.getTime())?.getTime() ?? Infinity).toBeGreaterThan(first.getTime());
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a time past the year 9999 is refused', async () => {
  await expect(readTiming('tenant', { at: '9999-12-31T23:59:59-05:00', timeZone: 'UTC' })).rejects.toThrow(
    'years 0001 to 9999',
  );
});
