import type { JsonObject } from './common.js';
import { Problem } from './problem.js';
import type { ArgumentSource, SequenceStep } from './sequences.js';
import { listTruncatedFields } from './truncated-fields.js';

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

/** Data that was too large is dropped whole, and a tool that cuts a field of its data names that field. */
function isCut([part, field, item]: (string | number)[], { truncated, data }: StepResult): boolean {
  const cutFields = listTruncatedFields(data);
  if (!truncated) return part !== 'data' && cutFields.includes('output');
  if (part !== 'data' || data === null) return true;
  if (field === undefined) return cutFields.length > 0;
  return cutFields.includes(/^\d+$/.test(String(item)) ? `${field}.*` : field);
}

function assertWhole({ step, path }: { step: number; path: (string | number)[] }, result?: StepResult): void {
  if (result && isCut(path, result))
    throw new Error(`The result of step ${step + 1} was cut short, so it cannot be passed on.`);
}

function resolve(source: ArgumentSource, input: JsonObject, earlier: StepResult[]): unknown {
  if ('value' in source) return source.value;
  if ('step' in source) assertWhole(source, earlier[source.step]);
  const { prefix, suffix } = source;
  const isText = (prefix ?? suffix) !== undefined;
  const found =
    'param' in source ? valueAt(input, [source.param]) : valueAt(earlier[source.step], source.path);
  // Inside a text, null would become the word "null".
  const value = isText ? (found ?? undefined) : found;
  if (value === undefined && 'step' in source)
    throw new Error(`The result of step ${source.step + 1} has no ${source.path.join('.')}.`);
  if (value === undefined || !isText) return value;
  return `${prefix ?? ''}${asText(value)}${suffix ?? ''}`;
}

/** A step's arguments, of at most `maxBytes` as JSON. An argument whose parameter was not given is left out. */
export function resolveStepArguments(
  { tool, args }: SequenceStep,
  input: JsonObject,
  earlier: StepResult[],
  maxBytes = Infinity,
): JsonObject {
  const values: [string, unknown][] = [];
  let bytes = '{'.length;
  for (const [name, source] of Object.entries(args)) {
    const value = resolve(source, input, earlier);
    if (value === undefined) continue;
    bytes += new TextEncoder().encode(`${JSON.stringify(name)}:${JSON.stringify(value)},`).length;
    if (bytes > maxBytes)
      throw new Problem(
        'too_large',
        `The arguments for ${tool} are over ${maxBytes} bytes. Pass a file as an artifact.`,
      );
    values.push([name, value]);
  }
  return Object.fromEntries(values);
}
