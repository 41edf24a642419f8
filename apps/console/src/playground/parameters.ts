import type { JsonObject } from '#shared/contracts';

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
