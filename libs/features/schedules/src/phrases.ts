import type { ParsedResult } from 'chrono-node';
import { Temporal } from 'temporal-polyfill';
import { isInDateRange, Problem } from '#shared/contracts';
import { runPaced } from '#platform/process';
import { findNextFiring, toZonedTime, type Interval, type Timing } from './timing.js';

const MIN_INTERVAL_SECONDS = 60;
const DEFAULT_HOUR = 9;
const CENTURY: Record<Interval['unit'], number> = { seconds: 36_525 * 86_400, days: 36_525, months: 1200 };

/** WASP's agents write intervals in Spanish too. */
const UNITS: [names: RegExp, size: number, unit: Interval['unit']][] = [
  [/^(s|secs?|seconds?|segundos?)$/, 1, 'seconds'],
  [/^(m|mins?|minutes?|minutos?)$/, 60, 'seconds'],
  [/^(h|hrs?|hours?|hourly|horas?)$/, 3600, 'seconds'],
  [/^(d|days?|daily|d[ií]as?|diario|diariamente)$/, 1, 'days'],
  [/^(w|weeks?|weekly|semanas?|semanal)$/, 7, 'days'],
  [/^(months?|monthly|mes|meses|mensual)$/, 1, 'months'],
  [/^(years?|yearly|años?|anual)$/, 12, 'months'],
];
const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const DAY = `(${DAYS.join('|')})(?:[a-z]{0,3}days?)?`;
const WEEKDAYS = new RegExp(`\\b(?:${DAY}|(weekday|weekend)s?)\\b`, 'g');
const DAY_RANGES = new RegExp(`\\b${DAY} ?(?:[-–]|to|through|thru) ?${DAY}\\b`, 'g');
const CRON_DAYS: Record<string, string> = { weekday: '1-5', weekend: '0,6' };

const refuse = (message: string): never => {
  throw new Problem('invalid_arguments', message);
};

/** `90s`, `1h30m`, `2 weeks`, `hourly`, or a bare number of minutes. */
function parseInterval(text: string): Interval | undefined {
  const parts: Interval[] = [];
  const rest = text
    .replace(/^[\d.]+$/, '$&m')
    .replace(/((?<!\d)\d+(?:\.\d+)?)? ?(\p{L}+)/gu, (whole, count: string | undefined, name: string) => {
      const [, size, unit] = UNITS.find(([names]) => names.test(name)) ?? [];
      if (!size || !unit) return name === 'and' && !count ? '' : whole;
      // `second hour` and `week day` are not sums.
      if (!count && parts.length > 0) return whole;
      parts.push({ count: Number(count ?? 1) * size, unit });
      return '';
    });
  const unit = parts[0]?.unit;
  const count = parts.reduce((sum, part) => sum + part.count, 0);
  const isWhole = rest.trim() === '' && Number.isInteger(count) && parts.every((part) => part.unit === unit);
  if (!unit || !isWhole) return undefined;
  return count > CENTURY[unit] ? refuse('The longest interval is 100 years.') : { count, unit };
}

/**
 * A phrase counts only if all of it was understood, as one moment. chrono's `forwardDate` is left off:
 * it compares the user's clock with the server's.
 */
async function readPhrase(text: string, now: Temporal.ZonedDateTime): Promise<ParsedResult['start']> {
  const { en, es } = await import('chrono-node');
  const reference = { instant: new Date(now.epochMilliseconds), timezone: now.offsetNanoseconds / 60e9 };
  const given = text.replace(/^\d{1,2}$/, '$&:00');
  for (const [language, phrase] of [
    [en, given],
    [es, given],
    [en, `in ${given}`],
    [es, `en ${given}`],
  ] as const) {
    const [found] = language.parse(phrase, reference);
    if (found && !found.end && /^(\s*(at|on|el|a las))?\W*$/i.test(phrase.replace(found.text, '')))
      return found.start;
  }
  return refuse(
    `"${text}" is not a time. Write it like "2030-01-31T09:00", "tomorrow at 9am" or "in 20 minutes".`,
  );
}

/** A time, weekday or date that has passed means its next occurrence. Today's date means today. */
async function parsePhrase(
  text: string,
  now: Temporal.ZonedDateTime,
  time?: Temporal.PlainTime,
): Promise<number> {
  const found = await readPhrase(text, now);
  const [year = 0, month = 0, day = 0, hour, minute, second, offset = 0] = (
    ['year', 'month', 'day', 'hour', 'minute', 'second', 'timezoneOffset'] as const
  ).map((part) => found.get(part) ?? 0);
  const date = new Temporal.PlainDate(year, month, day);
  const clock = (!found.isCertain('hour') && time) || {
    hour,
    minute,
    second: found.isCertain('second') ? second : 0,
  };
  // chrono knows only today's offset, which may not be that day's.
  const momentOn = (on: Temporal.PlainDate): number =>
    found.isCertain('timezoneOffset')
      ? on.toPlainDateTime(clock).toZonedDateTime('UTC').epochMilliseconds - offset * 60_000
      : on.toPlainDateTime(clock).toZonedDateTime(now.timeZoneId).epochMilliseconds;
  const isMeant =
    found.isCertain('year') || (/\b(last|past|pasado)\b/i.test(text) && found.isCertain('weekday'));
  if (isMeant || momentOn(date) > now.epochMilliseconds) return momentOn(date);
  if (found.isCertain('month'))
    return momentOn(date.equals(now.toPlainDate()) ? date : date.add({ years: 1 }));
  return momentOn(date.add({ days: found.isCertain('weekday') ? 7 : 1 }));
}

/** `time` is for a text that names only a day. */
async function parseMoment(
  text: string,
  now: Temporal.ZonedDateTime,
  time?: Temporal.PlainTime,
): Promise<number> {
  if (/^\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?$/i.test(text)) {
    try {
      if (/:[^:]*[Z+-]/i.test(text)) return Temporal.Instant.from(text).epochMilliseconds;
      const clock =
        text.length > 10
          ? Temporal.PlainDateTime.from(text)
          : Temporal.PlainDate.from(text).toPlainDateTime(time ?? { hour: DEFAULT_HOUR });
      return clock.toZonedDateTime(now.timeZoneId).epochMilliseconds;
    } catch {
      return refuse(`"${text}" is not a real date and time.`);
    }
  }
  const delay = /\d\D*\p{L}/u.test(text) && parseInterval(text.toLowerCase().replace(/^(in|en) /, ''));
  return delay ? now.add({ [delay.unit]: delay.count }).epochMilliseconds : parsePhrase(text, now, time);
}

async function timeOfDay(clock: string, now: Temporal.ZonedDateTime): Promise<Temporal.PlainTime> {
  const found = await readPhrase(clock, now);
  if (found.isCertain('timezoneOffset'))
    refuse(`Write "${clock}" as a time of day, and name its zone in timezone.`);
  if (found.isCertain('weekday') || found.isCertain('day'))
    refuse(`Write "${clock}" as a time of day, and put its days first, as in "every monday at 9am".`);
  return new Temporal.PlainTime(found.get('hour') ?? 0, found.get('minute') ?? 0);
}

/** The first time that the clock shows `clock`, from `at` on. */
async function findFirstOccurrence(clock: string, at: string, now: Temporal.ZonedDateTime): Promise<number> {
  const time = await timeOfDay(clock, now);
  const from = toZonedTime(await parseMoment(at, now, time), now.timeZoneId);
  const isTooEarly = from.withPlainTime(time).epochMilliseconds < from.epochMilliseconds;
  return from.add({ days: isTooEarly ? 1 : 0 }).withPlainTime(time).epochMilliseconds;
}

/** `monday and friday`, `mon-fri` or `weekends`, as a cron's last field. */
function parseWeekdays(text: string): string | undefined {
  const listed = text.replace(DAY_RANGES, (_, from: string, to: string) => {
    const days = [...DAYS, ...DAYS].slice(DAYS.indexOf(from));
    return days.slice(0, days.indexOf(to) + 1).join();
  });
  const named = [...listed.matchAll(WEEKDAYS)].map(([, day, group = '']) => day ?? CRON_DAYS[group]);
  const isWhole = /^([ ,.&/+]|and)*$/.test(listed.replace(WEEKDAYS, ''));
  return isWhole && named.length > 0 ? named.join() : undefined;
}

async function parseRepetition(
  text: string,
  at: string | undefined,
  now: Temporal.ZonedDateTime,
): Promise<Omit<Timing, 'timeZone'>> {
  const parseStart = async (phrase?: string, time?: Temporal.PlainTime): Promise<number | undefined> =>
    phrase ? parseMoment(phrase, now, time) : undefined;
  if (/^@|^[\d*][\d*,/-]* [\d*][\d*,/-]* \S+ \S+/.test(text))
    return { cron: text, start: await parseStart(at, new Temporal.PlainTime()) };
  const [period = '', clock, another] = text
    .toLowerCase()
    .replace(/^(every|each|on|cada) /, '')
    .split(/ (?:at|a las) /);
  if (another !== undefined) refuse('Give one time of day, or a cron expression such as "0 9,17 * * *".');
  const isTimeOfDay = !clock && /^(\d\d?(:\d\d)? ?([ap]m)?|noon|midnight)$/i.test(at ?? '');
  const cronClock = isTimeOfDay ? at : clock;
  const interval = parseInterval(period);
  // `daily at 9am` and `every monday and friday at 17:30` are crons.
  const days = interval?.unit === 'days' && interval.count === 1 && cronClock ? '*' : parseWeekdays(period);
  if (days) {
    const time = await timeOfDay(cronClock ?? String(DEFAULT_HOUR), now);
    return {
      cron: `${time.minute} ${time.hour} * * ${days}`,
      start: isTimeOfDay ? undefined : await parseStart(at, time),
    };
  }
  const every =
    interval ??
    refuse(
      `"${text}" is not an interval. Write it like "30m", "every 2 days", "every weekday at 9am" or "0 9 * * 1".`,
    );
  if (every.count < (every.unit === 'seconds' ? MIN_INTERVAL_SECONDS : 1))
    refuse(`The shortest interval is ${MIN_INTERVAL_SECONDS} seconds.`);
  const start = at && clock ? await findFirstOccurrence(clock, at, now) : await parseStart(at ?? clock);
  return { every, start: start ?? now.add({ [every.unit]: every.count }).epochMilliseconds };
}

/** Parses the first due time and the repetition. A timing that could never fire is refused. */
export async function readTiming(
  tenantId: string,
  given: { at?: string; repeat?: string; timeZone: string },
  nowMs = Date.now(),
): Promise<Timing> {
  const now = toZonedTime(nowMs, given.timeZone);
  const timeZone = now.timeZoneId;
  const [at, repeat] = [given.at, given.repeat].map((text) => text?.trim().replace(/\s+/g, ' ') || undefined);
  let timing: Timing;
  if (repeat) timing = { timeZone, ...(await parseRepetition(repeat, at, now)) };
  else if (!at) return { timeZone };
  else if (/^(every|each|cada|daily) /i.test(at))
    return readTiming(tenantId, { repeat: at, timeZone }, nowMs);
  else timing = { timeZone, start: await parseMoment(at, now) };
  if (timing.start !== undefined && !isInDateRange(timing.start))
    refuse(`"${at ?? ''}" is not in the years 0001 to 9999.`);
  if (!(await runPaced(tenantId, () => findNextFiring(timing, nowMs))))
    refuse(repeat ? `"${repeat}" never comes.` : `"${at ?? ''}" is in the past.`);
  return timing;
}
