import type { ParsedResult } from 'chrono-node';
import { Temporal } from 'temporal-polyfill';
import { Problem } from '#contracts';
import { nextAfter, zoned, type Interval, type Timing } from './timing.js';

const MIN_INTERVAL_SECONDS = 60;
const DEFAULT_HOUR = 9;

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
const WEEKDAYS = /\b(?:(mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{0,3}days?)?|(weekday|weekend)s?)\b/g;
const CRON_DAYS: Record<string, string> = { weekday: '1-5', weekend: '0,6' };

const refuse = (message: string): never => {
  throw new Problem('invalid_arguments', message);
};

/** `90s`, `1h30m`, `2 weeks`, `hourly`, or a bare number of minutes. */
function intervalOf(text: string): Interval | undefined {
  const parts: Interval[] = [];
  const rest = text
    .replace(/^[\d.]+$/, '$&m')
    .replace(/(\d{1,4}(?:\.\d+)?)? ?(\p{L}+)/gu, (whole, count: string | undefined, name: string) => {
      const [, size, unit] = UNITS.find(([names]) => names.test(name)) ?? [];
      if (!size || !unit) return name === 'and' ? '' : whole;
      parts.push({ count: Number(count ?? 1) * size, unit });
      return '';
    });
  const unit = parts[0]?.unit;
  const count = parts.reduce((sum, part) => sum + part.count, 0);
  const isWhole = rest.trim() === '' && Number.isInteger(count) && parts.every((part) => part.unit === unit);
  return unit && isWhole ? { count, unit } : undefined;
}

/** A phrase counts only if all of it was understood. */
async function readPhrase(text: string, now: Temporal.ZonedDateTime): Promise<ParsedResult['start']> {
  const chrono = await import('chrono-node');
  const reference = { instant: new Date(now.epochMilliseconds), timezone: now.offsetNanoseconds / 60e9 };
  const phrase = text.replace(/^\d{1,2}$/, '$&:00');
  for (const language of [chrono.en, chrono.es]) {
    const [found] = language.parse(phrase, reference, { forwardDate: true });
    if (found && /^\s*(at|on|el|a las)?\W*$/i.test(phrase.replace(found.text, ''))) return found.start;
  }
  return refuse(
    `"${text}" is not a time. Write it like "2030-01-31T09:00", "tomorrow at 9am" or "in 20 minutes".`,
  );
}

async function momentOf(text: string, now: Temporal.ZonedDateTime): Promise<number> {
  const inZone = (clock: Temporal.PlainDateTime): number =>
    clock.toZonedDateTime(now.timeZoneId).epochMilliseconds;
  if (/^\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?$/i.test(text)) {
    try {
      if (/:.*[Z+-]/i.test(text)) return Temporal.Instant.from(text).epochMilliseconds;
      return inZone(
        text.length > 10
          ? Temporal.PlainDateTime.from(text)
          : Temporal.PlainDate.from(text).toPlainDateTime({ hour: DEFAULT_HOUR }),
      );
    } catch {
      return refuse(`"${text}" is not a real date and time.`);
    }
  }
  const delay = /\d.*\p{L}/u.test(text) && intervalOf(text.toLowerCase().replace(/^(in|en) /, ''));
  if (delay) return now.add({ [delay.unit]: delay.count }).epochMilliseconds;
  const found = await readPhrase(text, now);
  if (found.isCertain('timezoneOffset')) return found.date().getTime();
  // chrono knows only today's offset, which may not be that day's.
  const [year = 0, month = 0, day = 0, hour, minute] = (
    ['year', 'month', 'day', 'hour', 'minute'] as const
  ).map((part) => found.get(part) ?? 0);
  return inZone(new Temporal.PlainDateTime(year, month, day, hour, minute));
}

/** `daily at 9am` and `every monday and friday at 17:30` are crons. */
async function cronOf(
  days: string,
  clock: string | undefined,
  now: Temporal.ZonedDateTime,
): Promise<string | undefined> {
  const named = [...days.matchAll(WEEKDAYS)].map(([, day, group = '']) => day ?? CRON_DAYS[group]);
  const interval = intervalOf(days);
  const isDaily = interval?.unit === 'days' && interval.count === 1 && clock !== undefined;
  if (!isDaily && (named.length === 0 || /\w/.test(days.replace(WEEKDAYS, '').replaceAll('and', ''))))
    return undefined;
  const time = await readPhrase(clock ?? String(DEFAULT_HOUR), now);
  if (time.isCertain('timezoneOffset'))
    refuse(`Write "${clock ?? ''}" as a time of day, and name its zone in timezone.`);
  return `${time.get('minute') ?? 0} ${time.get('hour') ?? 0} * * ${named.join() || '*'}`;
}

async function repetitionOf(
  text: string,
  at: string | undefined,
  now: Temporal.ZonedDateTime,
): Promise<Omit<Timing, 'timeZone'>> {
  const startOf = async (phrase?: string): Promise<number | undefined> =>
    phrase ? momentOf(phrase, now) : undefined;
  if (/^@|^[\d*][\d*,/-]* [\d*][\d*,/-]* \S+ \S+/.test(text)) return { cron: text, start: await startOf(at) };
  const [period = '', clock] = text
    .toLowerCase()
    .replace(/^(every|each|on|cada) /, '')
    .split(/ (?:at|a las) /);
  const isTimeOfDay = !clock && /^(\d\d?(:\d\d)? ?([ap]m)?|noon|midnight)$/i.test(at ?? '');
  const cron = await cronOf(period, isTimeOfDay ? at : clock, now);
  if (cron) return { cron, start: isTimeOfDay ? undefined : await startOf(at) };
  const every =
    intervalOf(period) ??
    refuse(
      `"${text}" is not an interval. Write it like "30m", "every 2 days", "every weekday at 9am" or "0 9 * * 1".`,
    );
  if (every.count < (every.unit === 'seconds' ? MIN_INTERVAL_SECONDS : 1))
    refuse(`The shortest interval is ${MIN_INTERVAL_SECONDS} seconds.`);
  return {
    every,
    start: (await startOf(at ?? clock)) ?? now.add({ [every.unit]: every.count }).epochMilliseconds,
  };
}

/** Reads when something is first due and how it repeats. One that could never fire is refused. */
export async function readTiming(
  given: { at?: string; repeat?: string; timeZone: string },
  nowMs = Date.now(),
): Promise<Timing> {
  const now = zoned(nowMs, given.timeZone);
  const timeZone = now.timeZoneId;
  const [at, repeat] = [given.at, given.repeat].map((text) => text?.trim().replace(/\s+/g, ' ') || undefined);
  let timing: Timing;
  if (repeat) timing = { timeZone, ...(await repetitionOf(repeat, at, now)) };
  else if (!at) return { timeZone };
  else if (/^(every|each|cada|daily) /i.test(at)) return readTiming({ repeat: at, timeZone }, nowMs);
  else timing = { timeZone, start: await momentOf(at, now) };
  if (!nextAfter(timing, nowMs))
    refuse(repeat ? `"${repeat}" never comes.` : `"${at ?? ''}" is in the past.`);
  return timing;
}
