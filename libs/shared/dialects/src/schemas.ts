import { isDeepStrictEqual } from 'node:util';
import { inlineRefs, mapSubschemas, flattenToObjectSchema, type JsonObject } from '#shared/contracts';
import { withinGrammarLimits } from './grammar-limits.js';
import { withArgumentAliases } from './names.js';
import { normalizeSchema } from './normalize/normalize.js';
import { withPortablePatterns } from './patterns.js';
import { memoize } from './memoize.js';

/** OpenAI refuses an array that does not say what it holds. */
function withItems(schema: JsonObject): JsonObject {
  const node = mapSubschemas(schema, withItems);
  return [node.type].flat().includes('array') ? { items: {}, ...node } : node;
}

/** The 1.x MCP client checks results as draft 7, where `items` would cover a tuple's own places too. */
function withOpenTuples(schema: JsonObject): JsonObject {
  const node = mapSubschemas(schema, withOpenTuples);
  if (node.prefixItems) delete node.items;
  return node;
}

/** The references are inlined if one pointed into a part that the rewriting drops. */
function rewrite(normal: JsonObject, change: (schema: JsonObject) => JsonObject): JsonObject {
  try {
    return normalizeSchema(change(normal));
  } catch {
    return change(inlineRefs(normal));
  }
}

/** A schema that any JSON Schema library accepts, under its own argument names. Undefined if it is beyond repair. */
export const listedSchema = memoize((schema) => {
  try {
    return rewrite(normalizeSchema(schema), withPortablePatterns);
  } catch {
    return undefined;
  }
});

/** A plain object schema with no references. It is for showing: arguments are checked against the original. */
export const portableSchema = memoize((schema) =>
  withItems(flattenToObjectSchema(withPortablePatterns(inlineRefs(normalizeSchema(schema))))),
);

/** What a model's provider is sent. */
export const exportedSchema = memoize((schema) =>
  withinGrammarLimits(withArgumentAliases(portableSchema(schema))),
);

/** MCP clients follow references, so a schema that needs no other rewriting is shown as it was written. */
export const mcpSchema = memoize((schema) => {
  const [normal, exported] = [normalizeSchema(schema), withArgumentAliases(portableSchema(schema))];
  const isAccepted =
    !('$ref' in normal) &&
    isDeepStrictEqual({ required: [], ...inlineRefs(normal) }, exported) &&
    isDeepStrictEqual(withPortablePatterns(normal), normal);
  return isAccepted ? normal : exported;
});

/** A tool's output schema as MCP clients can compile it, or undefined if it is beyond repair. */
export const mcpOutputSchema = memoize((schema) => {
  const listed = listedSchema(schema);
  return listed && rewrite(listed, withOpenTuples);
});
