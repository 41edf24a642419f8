import { isDeepStrictEqual } from 'node:util';
import {
  inlineRefs,
  isJsonObject,
  mapSubschemas,
  mapValues,
  objectOf,
  plainObject,
  type JsonObject,
} from '#contracts';
import { withArgumentAliases } from './names.js';

type Rewrite = (schema: JsonObject) => JsonObject;

/** Agents list their tools at every turn, and a catalog's schemas never change. A failure is remembered too. */
export function remembered(rewrite: Rewrite): Rewrite {
  const outcomes = new WeakMap<JsonObject, { result: JsonObject } | { error: unknown }>();
  return (schema) => {
    let outcome = outcomes.get(schema);
    try {
      outcome ??= { result: rewrite(schema) };
    } catch (error) {
      outcome = { error };
    }
    outcomes.set(schema, outcome);
    if ('error' in outcome) throw outcome.error;
    return outcome.result;
  };
}

/** OpenAI refuses an array that does not say what it holds. */
function withItems(schema: JsonObject): JsonObject {
  const node = mapSubschemas(schema, withItems);
  return [node.type].flat().includes('array') ? { items: {}, ...node } : node;
}

/** `true` and `false` are schemas too, but the v1 MCP client refuses a whole listing for one such property. */
export function withObjectProperties(schema: JsonObject): JsonObject {
  if (!isJsonObject(schema.properties)) return schema;
  const spelledOut = (property: unknown): JsonObject =>
    property === false ? { not: {} } : objectOf(property);
  return { ...schema, properties: mapValues(schema.properties, spelledOut) };
}

/** A plain object schema with no references. It is for showing: arguments are checked against the original. */
export const portableSchema = remembered((schema) =>
  withObjectProperties(withItems(plainObject(inlineRefs(schema)))),
);

export const exportedSchema = remembered((schema) => withArgumentAliases(portableSchema(schema)));

/** MCP clients follow references, so a schema that needs no other rewriting is shown as it was written. */
export const mcpSchema = remembered((schema) => {
  const exported = exportedSchema(schema);
  const inlined = { properties: {}, required: [], ...inlineRefs(schema) };
  return !('$ref' in schema) && isDeepStrictEqual(inlined, exported) ? schema : exported;
});
