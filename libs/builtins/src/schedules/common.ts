import { z } from 'zod';
import type { ToolResult } from '#calls';
import { Problem, type ScheduleInfo } from '#contracts';
import { localTime } from '#schedules';

export const phraseSchema = z.string().max(200);

export const timezoneSchema = phraseSchema
  .optional()
  .describe(
    "The IANA time zone that times are meant in, such as Europe/Madrid. Default: the server's setting.",
  );

export function lineOf({ id, name, status, when, timeZone, nextAt, lastError }: ScheduleInfo): string {
  const state = nextAt ? `next at ${localTime(nextAt, timeZone)}` : status;
  return `"${name}": ${when}, ${state} (id ${id})${lastError ? ` Last error: ${lastError}` : ''}`;
}

export function resultOf(verb: string, schedule: ScheduleInfo): ToolResult {
  return { output: `${verb} ${lineOf(schedule)}`, data: schedule };
}

export function listOf(what: string, schedules: ScheduleInfo[]): ToolResult {
  return {
    output: schedules.map((schedule) => `- ${lineOf(schedule)}`).join('\n') || `There are no ${what}.`,
    data: { [what]: schedules },
  };
}

/** By id or by name, in any letter case. */
export function named(schedules: ScheduleInfo[], wanted: string): ScheduleInfo {
  const found =
    schedules.find(({ id, name }) => id === wanted || name === wanted) ??
    schedules.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  if (!found)
    throw new Problem('not_found', `Nothing is named "${wanted}". The action list shows what there is.`);
  return found;
}
