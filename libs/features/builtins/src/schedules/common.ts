import { z } from 'zod';
import type { ToolResult } from '#execution/calls';
import type { ScheduleInfo } from '#shared/contracts';
import { localTime } from '#features/schedules';

export const phraseSchema = z.string().max(200);

export const timezoneSchema = phraseSchema
  .optional()
  .describe(
    "The IANA time zone that times are meant in, such as Europe/Madrid. Default: the server's setting.",
  );

export function formatSchedule({
  id,
  name,
  status,
  when,
  timeZone,
  nextAt,
  heldCallId,
  lastError,
}: ScheduleInfo): string {
  const next = nextAt ? `next at ${localTime(nextAt, timeZone)}` : status;
  const state = heldCallId ? `${next}, waiting for approval of the call ${heldCallId}` : next;
  return `"${name}": ${when}, ${state} (id ${id})${lastError ? ` Last error: ${lastError}` : ''}`;
}

export function toResult(verb: string, schedule: ScheduleInfo): ToolResult {
  return { output: `${verb} ${formatSchedule(schedule)}`, data: schedule };
}

export function toListResult(what: string, schedules: ScheduleInfo[]): ToolResult {
  return {
    output:
      schedules.map((schedule) => `- ${formatSchedule(schedule)}`).join('\n') || `There are no ${what}.`,
    data: { [what]: schedules },
  };
}
