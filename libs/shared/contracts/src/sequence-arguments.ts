import type { JsonObject } from './common.js';
import type { ArgumentSource, SequenceStep } from './runs.js';

/** What later steps can take from an earlier one. */
export interface StepResult {
  output: string;
  data: unknown;
  truncated?: boolean;
}

export function valueAt(root: unknown, path: (string | number)[]): unknown {
  return path.reduce<unknown>(
    (value, part) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, part)
        ? (value as JsonObject)[part]
        : undefined,
    root,
  );
}

export const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** Data that was too large is dropped whole, so any data that is left can be used. */
function assertWhole({ step, path }: { step: number; path: (string | number)[] }, result?: StepResult): void {
  if (result?.truncated && (path[0] !== 'data' || result.data === null))
    throw new Error(`The result of step ${step + 1} was cut short, so it cannot be passed on.`);
}

function resolve(source: ArgumentSource, input: JsonObject, earlier: StepResult[]): unknown {
  if ('value' in source) return source.value;
  if ('step' in source) assertWhole(source, earlier[source.step]);
  const value =
    'param' in source ? valueAt(input, [source.param]) : valueAt(earlier[source.step], source.path);
  if (value === undefined && 'step' in source)
    throw new Error(`The result of step ${source.step + 1} has no ${source.path.join('.')}.`);
  const { prefix, suffix } = source;
  if (value === undefined || (prefix ?? suffix) === undefined) return value;
  return `${prefix ?? ''}${asText(value)}${suffix ?? ''}`;
}

/** A step's arguments. One whose parameter was not given is left out. */
export function resolveStepArguments(
  { args }: SequenceStep,
  input: JsonObject,
  earlier: StepResult[],
): JsonObject {
  const values = Object.entries(args).map(
    ([name, source]) => [name, resolve(source, input, earlier)] as const,
  );
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}
