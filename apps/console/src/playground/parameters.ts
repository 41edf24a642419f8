import type { JsonObject } from '#shared/contracts';
import { parseJson, type Fields } from '../ui/form';

export interface Parameter {
  name: string;
  /** `json` is for values that have no simpler input. */
  kind: 'text' | 'number' | 'choice' | 'json';
  /** Each as JSON. */
  choices: string[];
  isRequired: boolean;
  description?: string;
  fallback?: string;
}

export const toText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

function toParameter(name: string, schema: JsonObject, isRequired: boolean): Parameter {
  const { type, description } = schema;
  const values = type === 'boolean' ? [true, false] : schema.enum;
  const choices = Array.isArray(values) ? [...new Set(values.map((value) => JSON.stringify(value)))] : [];
  let kind: Parameter['kind'] = 'json';
  if (choices.length > 0) kind = 'choice';
  else if (type === 'string') kind = 'text';
  else if (type === 'number' || type === 'integer') kind = 'number';
  const fallback = 'default' in schema ? toText(schema.default) : undefined;
  return {
    name,
    kind,
    choices,
    fallback,
    isRequired: isRequired && fallback === undefined,
    description: typeof description === 'string' ? description : undefined,
  };
}

export function listParameters(inputSchema: JsonObject): Parameter[] {
  const { properties, required } = inputSchema;
  // A schema may also be `true` or `false`.
  return Object.entries(properties ?? {}).map(([name, schema]) =>
    toParameter(name, Object(schema) as JsonObject, Array.isArray(required) && required.includes(name)),
  );
}

/** Inputs are named by position, since a parameter's name could hide a property of the form. */
export const inputName = (index: number): string => `argument-${index}`;

export function toArguments(parameters: Parameter[], fields: Fields): JsonObject {
  const entries = parameters.flatMap(({ name, kind }, index): [string, unknown][] => {
    const text = fields.exact(inputName(index));
    if (text === undefined) return [];
    if (kind === 'text') return [[name, text]];
    return [[name, kind === 'number' ? Number(text) : parseJson(text, name)]];
  });
  return Object.fromEntries(entries);
}
