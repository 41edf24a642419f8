import { Cron } from 'croner';
import { Temporal } from 'temporal-polyfill';
import { z } from 'zod';
import { isInDateRange, errorMessage, Problem } from '#shared/contracts';

/** Seconds are elapsed time. Days and months keep the time on the clock when daylight saving changes. */
const intervalSchema = z.object({ count: z.number(), unit: z.enum(['seconds', 'days', 'months']) });
export type Interval = z.infer<typeof intervalSchema>;

/** A timing with none of the optional parts never fires. */
export const timingSchema = z.object({
  timeZone: z.string(),
  /** The first firing, in milliseconds. A cron fires no earlier. */
  start: z.number().optional(),
  every: intervalSchema.optional(),
  cron: z.string().optional(),
});
export type Timing = z.infer<typeof timingSchema>;

export function toZonedTime(ms: number, timeZone: string): Temporal.ZonedDateTime {
  try {
    return Temporal.Instant.fromEpochMilliseconds(ms).toZonedDateTimeISO(timeZone);
  } catch {
    throw new Problem(
      'invalid_arguments',
      `"${timeZone}" is not a time zone. Use a name such as Europe/Madrid.`,
    );
  }
}

function nextCronTime(cron: string, timezone: string, after: number): number | undefined {
  try {
    return new Cron(cron, { timezone, mode: '5-part', sloppyRanges: true })
      .nextRun(new Date(after))
      ?.getTime();
  } catch (error) {
    throw new Problem(
      'invalid_arguments',
      `"${cron}" is not a five-field cron expression. ${errorMessage(error)}`,
    );
  }
}

/** Counted from the start each time, so that neither a late firing nor a short month shifts the rest. */
function nextIntervalTime(start: Temporal.ZonedDateTime, { count, unit }: Interval, after: number): number {
  const elapsed = start.until(toZonedTime(after, start.timeZoneId), { largestUnit: unit })[unit];
  for (let steps = Math.floor(elapsed / count); ; steps++) {
    const next = start.add({ [unit]: steps * count }).epochMilliseconds;
    if (next > after) return next;
  }
}

/** The first firing later than `after`, if there is one. A cron that seldom fires is costly, so pace it. */
export function findNextFiring({ timeZone, start, every, cron }: Timing, after: number): Date | null {
  let next;
  if (cron) next = nextCronTime(cron, timeZone, Math.max(after, (start ?? 0) - 1000));
  else if (start === undefined || start > after) next = start;
  else if (every) next = nextIntervalTime(toZonedTime(start, timeZone), every, after);
  return next === undefined || !isInDateRange(next) ? null : new Date(next);
}

export function localTime(time: Date | string, timeZone: string): string {
  const clock = toZonedTime(new Date(time).getTime(), timeZone).toPlainDateTime();
  return `${clock.toString({ smallestUnit: 'minute' }).replace('T', ' ')} ${timeZone}`;
}

export function describeTiming({ start, every, cron }: Timing): string {
  if (cron) return `cron ${cron}`;
  if (!every) return start === undefined ? 'no time set' : 'once';
  let { count, unit }: { count: number; unit: string } = every;
  if (unit === 'seconds' && count % 60 === 0) [count, unit] = [count / 60, 'minutes'];
  if (unit === 'minutes' && count % 60 === 0) [count, unit] = [count / 60, 'hours'];
  return count === 1 ? `every ${unit.slice(0, -1)}` : `every ${count} ${unit}`;
}
