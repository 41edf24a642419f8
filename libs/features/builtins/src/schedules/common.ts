import { z } from 'zod';
import type { ToolResult } from '#execution/calls';
import { markTruncated, type Page, type ScheduleInfo } from '#shared/contracts';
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

export function toListResult(what: string, { items, nextCursor }: Page<ScheduleInfo>): ToolResult {
  const truncated = nextCursor !== null;
  const lines = items.map((schedule) => `- ${formatSchedule(schedule)}`);
  if (truncated)
    lines.unshift(`[The ${what} are too large to list whole. These are the newest ${items.length}.]`);
  return {
    output: lines.join('\n') || `There are no ${what}.`,
    data: { [what]: items, ...markTruncated({ [what]: truncated }) },
    truncated,
  };
}
