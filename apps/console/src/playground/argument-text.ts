import type { JsonObject } from '#shared/contracts';
import { FieldError } from '../api/error-wording';
import { parseJson } from '../ui/form';
import { formatJson } from '../ui/format';
import type { Parameter } from './parameters';

/** A call's arguments as typed: one text for each parameter, in order, or a single JSON text. */
export type ArgumentText = string[] | string;

/** The path of the input that holds the single JSON text. */
export const JSON_PATH = 'args';

function readObject(text: string): JsonObject {
  const value = parseJson(text.trim() || '{}', JSON_PATH);
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value as JsonObject;
  throw new FieldError({ path: JSON_PATH, message: 'must be a JSON object' });
}

export function toArguments(parameters: Parameter[], typed: ArgumentText): JsonObject {
  if (typeof typed === 'string') return readObject(typed);
  const entries = parameters.flatMap(({ name, kind }, index): [string, unknown][] => {
    const text = typed[index];
    if (!text) return [];
    if (kind === 'text') return [[name, text]];
    // A long integer is parsed as JSON, which refuses to round it.
    const isPlainNumber = kind === 'number' && !/^-?[1-9]\d{15,}$/.test(text);
    return [[name, isPlainNumber ? Number(text) : parseJson(text, name)]];
  });
  return Object.fromEntries(entries);
}

/** Undefined if the parameter's input cannot hold the value. */
function toInputText({ kind, choices }: Parameter, value: unknown): string | undefined {
  const json = JSON.stringify(value);
  switch (kind) {
    case 'text':
      return typeof value === 'string' && value ? value : undefined;
    case 'number':
      return typeof value === 'number' ? json : undefined;
    case 'choice':
      return choices.includes(json) ? json : undefined;
    case 'json':
      return formatJson(value);
  }
}

/** The same arguments in the other notation. Throws rather than lose any of them. */
export function switchNotation(parameters: Parameter[], typed: ArgumentText): ArgumentText {
  const args = toArguments(parameters, typed);
  if (typeof typed !== 'string') return Object.keys(args).length > 0 ? formatJson(args) : '';
  const texts = parameters.map(() => '');
  for (const [name, value] of Object.entries(args)) {
    const index = parameters.findIndex((parameter) => parameter.name === name);
    const parameter = parameters[index];
    const text = parameter && toInputText(parameter, value);
    if (text === undefined)
      throw new FieldError({
        path: JSON_PATH,
        message: `the form has no field that can hold this "${name}"`,
      });
    texts[index] = text;
  }
  return texts;
}
