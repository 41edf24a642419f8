import { findInexactNumber, isOfType, type JsonObject } from '#shared/contracts';
import type { Param } from './manifest-schema.js';

/** Manifests write defaults and enums as strings whatever the type. A value that does not fit, or was rounded, gives undefined. */
function coerce(type: string, value: unknown): unknown {
  if (value === undefined || findInexactNumber(value)) return undefined;
  if (type === 'string') return typeof value === 'string' ? value : JSON.stringify(value);
  if (typeof value !== 'string') return isOfType(type, value) ? value : undefined;
  if (type === 'boolean') return /^(true|1|yes)$/i.test(value.trim());
  try {
    const parsed: unknown = JSON.parse(value);
    return isOfType(type, parsed) && !findInexactNumber(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

function toProperty({ type, description, default: fallback, enum: words, items }: Param): JsonObject {
  const choices: unknown[] = words.map((word) => coerce(type, word)).filter((choice) => choice !== undefined);
  const value = coerce(type, fallback);
  return {
    type,
    description,
    items,
    enum: choices.length > 0 ? choices : undefined,
    // A default that the enum forbids would fail every call that leaves the argument out.
    default: choices.length === 0 || choices.includes(value) ? value : undefined,
  };
}

/** Warnings for a default or a choice that the parameter's schema leaves out. */
export function listDroppedValues(endpoint: string, param: Param): string[] {
  const where = `The parameter ${param.name} of ${endpoint}`;
  const losesDefault =
    param.default !== undefined && param.default !== '' && toProperty(param).default === undefined;
  const losesChoice = param.enum.some((word) => coerce(param.type, word) === undefined);
  return [
    ...(losesDefault
      ? [`${where} has a default that does not fit its type or enum, so it has no effect.`]
      : []),
    ...(losesChoice
      ? [`${where} has a value in its enum that does not fit its type, so that is left out.`]
      : []),
  ];
}

const listPlaceholders = (text: string): string[] =>
  [...text.matchAll(/\{([^{}]+)\}/g)].map(([, name = '']) => name);

/** The schema of an endpoint's arguments. A placeholder in its URL is an argument, declared or not. */
export function paramsToSchema(params: Param[], url: string): JsonObject {
  const placeholders = listPlaceholders(url);
  const properties = new Map<string, JsonObject>([
    ...placeholders.map((name): [string, JsonObject] => [name, { type: 'string' }]),
    ...params.map((param): [string, JsonObject] => [param.name, toProperty(param)]),
  ]);
  const needed = new Set([
    // Only a placeholder in the query can be optional, and only if declared so.
    ...listPlaceholders(url.split('?')[0] ?? ''),
    ...placeholders.filter((name) => !params.some((param) => param.name === name)),
    ...params.filter(({ required }) => required).map(({ name }) => name),
  ]);
  return {
    type: 'object',
    properties: Object.fromEntries(properties),
    required: [...needed].filter((name) => properties.get(name)?.default === undefined),
    // With no declared parameters, any arguments are accepted.
    additionalProperties: properties.size === 0 ? true : undefined,
  };
}
