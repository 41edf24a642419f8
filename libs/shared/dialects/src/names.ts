import { hash } from 'node:crypto';
import { asArray, asObject, normalizeToolName, type JsonObject } from '#shared/contracts';

const MAX_LENGTH = 64;
const DIGEST_LENGTH = 10;

function toSafeName(name: string): string {
  const stem = name.replace(/\W/g, '_').replace(/^(?![a-z])/i, 't_');
  return `${stem.slice(0, MAX_LENGTH - DIGEST_LENGTH - 1)}_${hash('sha256', name).slice(0, DIGEST_LENGTH)}`;
}

/** A name that every provider accepts. It depends on the tool's own name alone, so it never changes. */
export function toolAlias(name: string): string {
  return /^[a-z][\w-]{0,63}$/i.test(name) ? name : toSafeName(normalizeToolName(name));
}

const argumentAlias = (name: string): string =>
  /^[a-z_][\w.-]{0,63}$/i.test(name) ? name : toSafeName(name);

function renameKeys(object: JsonObject, rename: (key: string) => string): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [rename(key), value]));
}

/** Providers limit the names of arguments too: `$top` and `filter[id]` are refused. */
export function withArgumentAliases(schema: JsonObject): JsonObject {
  return {
    ...schema,
    properties: renameKeys(asObject(schema.properties), argumentAlias),
    required: (asArray(schema.required) as string[]).map(argumentAlias),
  };
}

export const listArgumentNames = (schema: JsonObject): string[] => Object.keys(asObject(schema.properties));

const namesByAlias = new WeakMap<string[], Map<string, string>>();

export function withoutArgumentAliases(argumentNames: string[], args: JsonObject): JsonObject {
  const names =
    namesByAlias.get(argumentNames) ?? new Map(argumentNames.map((name) => [argumentAlias(name), name]));
  namesByAlias.set(argumentNames, names);
  return renameKeys(args, (key) => names.get(key) ?? key);
}
