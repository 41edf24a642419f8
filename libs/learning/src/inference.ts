import { isDeepStrictEqual as isSame } from 'node:util';
import { objectOf, type ArgumentSource, type JsonObject, type SequenceStep } from '#contracts';
import { argumentsFor, asText, valueAt } from '#runs';
import type { Pattern, RecordedCall } from './patterns.js';

const MAX_PATHS = 200;
const MAX_PATH_DEPTH = 6;

export interface Sequence {
  inputSchema: JsonObject;
  steps: SequenceStep[];
  /** What each recorded run would have given the new tool. */
  inputs: JsonObject[];
}

/** A place a value could come from, with what it held in each run. */
interface Candidate {
  source: Exclude<ArgumentSource, { value: unknown }>;
  values: unknown[];
}

type Path = (string | number)[];

function* pathsIn(value: unknown, path: Path): Generator<Path> {
  yield path;
  if (typeof value !== 'object' || value === null || path.length >= MAX_PATH_DEPTH) return;
  for (const [key, item] of Object.entries(value))
    yield* pathsIn(item, [...path, Array.isArray(value) ? Number(key) : key]);
}

function resultCandidates(step: number, calls: RecordedCall[]): Candidate[] {
  const paths = [...pathsIn(calls[0]?.data, ['data']).take(MAX_PATHS), ['output']];
  return paths
    .map((path) => ({ source: { step, path }, values: calls.map((call) => valueAt(call, path)) }))
    .filter(({ values }) => !values.includes(undefined));
}

/** The fixed text around a candidate's value, if every run's argument is just that. */
function affixesAround(
  { values: parts }: Candidate,
  values: unknown[],
): { prefix: string; suffix: string } | undefined {
  const [first] = values;
  if (typeof first !== 'string' || parts.includes(undefined)) return undefined;
  const texts = parts.map(asText);
  const [part = ''] = texts;
  for (
    let at = first.indexOf(part), tries = 0;
    at >= 0 && tries < 10;
    at = first.indexOf(part, at + 1), tries++
  ) {
    const [prefix, suffix] = [first.slice(0, at), first.slice(at + part.length)];
    if (texts.every((text, run) => values[run] === prefix + text + suffix)) return { prefix, suffix };
  }
  return undefined;
}

function knownSource(values: unknown[], candidates: Candidate[]): ArgumentSource | undefined {
  if (values.every((value) => isSame(value, values[0]))) return { value: values[0] };
  const same = candidates.find((candidate) => isSame(candidate.values, values));
  if (same) return same.source;
  for (const candidate of candidates) {
    const affixes = affixesAround(candidate, values);
    if (affixes) return { ...candidate.source, ...affixes };
  }
  return undefined;
}

/**
 * Works out from the recorded values which arguments are constant, which come from an earlier step and
 * which vary. Those that vary become the new tool's parameters, described as their own tool describes them.
 */
export function inferSequence({ tools, runs }: Pattern, schemaOf: (tool: string) => JsonObject): Sequence {
  const parameters = new Map<string, { schema: unknown; values: unknown[] }>();
  const candidates: Candidate[] = [];
  const steps = tools.map((tool, position): SequenceStep => {
    const calls = runs.flatMap((run) => run[position] ?? []);
    const args = [...new Set(calls.flatMap((call) => Object.keys(call.args)))].map(
      (name): [string, ArgumentSource] => {
        const values = calls.map((call) => call.args[name]);
        const known = knownSource(values, candidates);
        if (known) return [name, known];
        const param = parameters.has(name) ? `${name}_${position + 1}` : name;
        const schema = objectOf(schemaOf(tool).properties)[name] ?? {};
        // A reference would point into the other tool's schema.
        parameters.set(param, { schema: JSON.stringify(schema).includes('"$ref"') ? {} : schema, values });
        candidates.push({ source: { param }, values });
        return [name, { param }];
      },
    );
    candidates.push(...resultCandidates(position, calls));
    return { tool, args: Object.fromEntries(args) };
  });
  const entries = [...parameters];
  return {
    steps,
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(entries.map(([name, { schema }]) => [name, schema])),
      required: entries.filter(([, { values }]) => !values.includes(undefined)).map(([name]) => name),
    },
    inputs: runs.map((_, run) =>
      Object.fromEntries(entries.map(([name, { values }]) => [name, values[run]])),
    ),
  };
}

/** Whether the sequence would have made exactly the recorded calls. It executes nothing. */
export function reproduces({ steps, inputs }: Sequence, runs: RecordedCall[][]): boolean {
  return runs.every((run, index) =>
    steps.every((step, position) =>
      isSame(argumentsFor(step, inputs[index] ?? {}, run), run[position]?.args),
    ),
  );
}
