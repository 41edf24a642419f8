import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { defineTool, failed, type BuiltinCall } from '../builtin.js';

const input = z.object({
  tz: z.string().max(100).default('UTC').describe('An IANA time zone, such as Europe/Madrid.'),
});

/** `Intl` takes Java's three-letter names, in which BST is Bangladesh and AST is Alaska. */
function noteAbbreviation(given: string, format: Intl.DateTimeFormat): string | undefined {
  const { timeZone } = format.resolvedOptions();
  if (!/^[a-z]{3}$/i.test(given) || timeZone === 'UTC') return undefined;
  return `${given} was read as ${timeZone}. If another zone is meant, give its name, such as Europe/London.`;
}

function describeTime(timeZone: string, now: Date): ToolResult {
  const format = new Intl.DateTimeFormat('en-GB', {
    timeZone,
    weekday: 'long',
    year: 'numeric',
    month: '2-digit',
    day: '2-digit',
    hour: '2-digit',
    minute: '2-digit',
    second: '2-digit',
    timeZoneName: 'longOffset',
  });
  const part = Object.fromEntries(
    format.formatToParts(now).map(({ type, value }) => [type, value]),
  ) as Record<Intl.DateTimeFormatPartTypes, string>;
  const date = `${part.year}-${part.month}-${part.day}`;
  const time = `${part.hour}:${part.minute}:${part.second}`;
  const offset = part.timeZoneName.replace('GMT', '') || '+00:00';
  return {
    output: `It is ${part.weekday}, ${date} ${time} in ${timeZone} (UTC${offset}).`,
    note: noteAbbreviation(timeZone, format),
    data: {
      iso: `${date}T${time}${offset}`,
      weekday: part.weekday,
      tz: timeZone,
      unix: Math.floor(now.getTime() / 1000),
    },
  };
}

export class DatetimeTool implements Runtime {
  static readonly tool = defineTool({
    name: 'datetime',
    alias: 'get_datetime',
    description: 'Gives the current date, time and weekday in a time zone.',
    tier: 'SAFE',
    pure: true,
    readOnly: true,
    input,
  });

  run({ args: { tz } }: BuiltinCall<typeof input>): Promise<ToolResult> {
    try {
      return Promise.resolve(describeTime(tz, new Date()));
    } catch {
      return Promise.resolve(
        failed('invalid_arguments', `tz: "${tz}" is not a time zone. Use a name such as Europe/Madrid.`),
      );
    }
  }
}
