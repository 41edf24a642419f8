import type { ChildEnding, ToolResult } from '#execution/calls';
import { isSlowToParse, type CallError } from '#shared/contracts';
import type { ProgramResult } from './program-attempt.js';

const MAX_NAMED = 20;

function withNote(output: string, unawaited: ChildEnding[]): string {
  if (unawaited.length === 0) return output;
  const lines = unawaited
    .slice(0, MAX_NAMED)
    .map(({ tool, id, status }) => `${tool}${id ? ` ${id}` : ''}: ${status}`);
  if (unawaited.length > MAX_NAMED) lines.push(`${unawaited.length - MAX_NAMED} more`);
  return `${output}[${['The program ended before these calls did:', ...lines].join('\n')}]`;
}

function listUnawaited(unawaited: ChildEnding[]): {
  unawaited?: Pick<ChildEnding, 'id' | 'tool' | 'status'>[];
} {
  return unawaited.length > 0
    ? { unawaited: unawaited.map(({ id, tool, status }) => ({ id, tool, status })) }
    : {};
}

/** A large value stays text, since parsing it would hold the event loop. */
export function toSuccess(
  output: string,
  { resultJson, pendingTimers }: ProgramResult,
  unawaited: ChildEnding[],
  maxDataBytes: number,
): ToolResult {
  // `resultJson` replaces the final `0` as text, so that a large result is never parsed here.
  const json = `${JSON.stringify({ ...listUnawaited(unawaited), result: 0 }).slice(0, -'0}'.length)}${resultJson}}`;
  const data =
    json.length > maxDataBytes || isSlowToParse(json)
      ? { dataJson: json }
      : { data: JSON.parse(json) as unknown };
  const dropped =
    pendingTimers > 0 ? `[Timers still set when the program ended, and dropped: ${pendingTimers}]` : '';
  return { output: withNote(output, unawaited) + dropped, ...data };
}

export function toFailure(output: string, error: CallError, unawaited: ChildEnding[]): ToolResult {
  const data = unawaited.length > 0 ? listUnawaited(unawaited) : undefined;
  return { output: withNote(output, unawaited) || error.message, error, data };
}
