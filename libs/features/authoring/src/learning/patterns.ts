import type { JsonObject, StepResult } from '#shared/contracts';

const SHORTEST = 2;
const LONGEST = 5;
const MIN_SESSIONS = 3;

export interface RecordedCall extends StepResult {
  id: string;
  /** Identifies the conversation. */
  session: string;
  tool: string;
  succeeded: boolean;
  args: JsonObject;
}

export interface Pattern {
  tools: string[];
  /** A run from each session that shows the pattern. */
  runs: RecordedCall[][];
}

const patternKey = (tools: string[]): string => `\n${tools.join('\n')}\n`;

/**
 * Sequences of successful calls that repeat across sessions. A sequence seen only inside a longer sequence is
 * left out.
 */
export function findPatterns(calls: RecordedCall[]): Pattern[] {
  const found = new Map<string, Pattern>();
  for (const [session, made] of Map.groupBy(calls, (call) => call.session)) {
    for (let start = 0; start < made.length; start++) {
      for (let end = start + SHORTEST; end <= Math.min(start + LONGEST, made.length); end++) {
        const run = made.slice(start, end);
        if (!run.every(({ succeeded }) => succeeded)) break;
        const tools = run.map(({ tool }) => tool);
        const pattern = found.get(patternKey(tools)) ?? { tools, runs: [] };
        if (pattern.runs.at(-1)?.[0]?.session !== session) pattern.runs.push(run);
        found.set(patternKey(tools), pattern);
      }
    }
  }
  const repeated = [...found].filter(([, { runs }]) => runs.length >= MIN_SESSIONS);
  const isInsideLonger = ([key, { runs }]: [string, Pattern]): boolean =>
    repeated.some(
      ([longer, other]) => longer !== key && longer.includes(key) && other.runs.length >= runs.length,
    );
  return repeated.filter((entry) => !isInsideLonger(entry)).map(([, pattern]) => pattern);
}
