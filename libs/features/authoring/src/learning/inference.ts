import { isDeepStrictEqual as isSame } from 'node:util';
import {
  resolveStepArguments,
  type ArgumentSource,
  type JsonObject,
  type SequenceStep,
} from '#shared/contracts';
import { copiesResult } from './copied-values.js';
import type { Parameter } from './parameters.js';
import type { Pattern, RecordedCall } from './patterns.js';
import {
  findSource,
  canBeFollowed,
  containsEarlierResult,
  resultCandidates,
  type SourceCandidate,
} from './sources.js';

export interface Sequence {
  parameters: Parameter[];
  steps: SequenceStep[];
  /** The new tool's arguments for each recorded run. */
  inputs: JsonObject[];
  /** False if an argument seems to be made from a result in a way that a sequence cannot repeat. */
  followsResults: boolean;
}

/** The part of an argument that the sequence would not take from a result, in each run. */
function listLiteralParts(source: ArgumentSource | undefined, values: unknown[]): unknown[] {
  if (!source || 'value' in source) return values;
  return values.map(() => `${source.prefix ?? ''} ${source.suffix ?? ''}`);
}

/**
 * Works out from the recorded values which arguments are constant, which come from an earlier step and
 * which vary. Those that vary become the new tool's parameters.
 */
export function inferSequence({ tools, runs }: Pattern): Sequence {
  const parameters = new Map<string, { tool: string; argument: string; values: unknown[] }>();
  const candidates: SourceCandidate[] = [];
  const sent: unknown[][] = [];
  let followsResults = true;
  const steps = tools.map((tool, position): SequenceStep => {
    const calls = runs.flatMap((run) => run[position] ?? []);
    const earlier = runs.map((run) => run.slice(0, position));
    const args = [...new Set(calls.flatMap((call) => Object.keys(call.args)))].map(
      (name): [string, ArgumentSource] => {
        const values = calls.map((call) => call.args[name]);
        const known = findSource(name, values, candidates.filter(canBeFollowed));
        const literals = listLiteralParts(known, values);
        followsResults &&=
          !containsEarlierResult(literals, earlier, candidates) &&
          !earlier.every((before, run) => copiesResult(name, literals[run], before));
        if (!known || !('step' in known)) sent.push(values);
        if (known) return [name, known];
        const param = parameters.has(name) ? `${name}_${position + 1}` : name;
        parameters.set(param, { tool, argument: name, values });
        candidates.push({ source: { param }, values });
        return [name, { param }];
      },
    );
    candidates.push(...resultCandidates(position, calls, sent));
    return { tool, args: Object.fromEntries(args) };
  });
  const entries = [...parameters];
  return {
    steps,
    followsResults,
    parameters: entries.map(([name, { values, ...origin }]) => ({
      name,
      ...origin,
      isRequired: !values.includes(undefined),
    })),
    inputs: runs.map((_, run) =>
      Object.fromEntries(entries.map(([name, { values }]) => [name, values[run]])),
    ),
  };
}

/** Whether the sequence would have made exactly the recorded calls. It executes nothing. */
export function reproducesRuns({ steps, inputs }: Sequence, runs: RecordedCall[][]): boolean {
  return runs.every((run, index) =>
    steps.every((step, position) =>
      isSame(resolveStepArguments(step, inputs[index] ?? {}, run), run[position]?.args),
    ),
  );
}
