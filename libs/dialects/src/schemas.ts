import { inlineRefs, mapSubschemas, plainObject, type JsonObject } from '#contracts';

type Rewrite = (schema: JsonObject) => JsonObject;

/** Agents list their tools at every turn, and a catalog's schemas never change. */
export function remembered(rewrite: Rewrite): Rewrite {
  const results = new WeakMap<JsonObject, JsonObject>();
  return (schema) => {
    const result = results.get(schema) ?? rewrite(schema);
    results.set(schema, result);
    return result;
  };
}

/** OpenAI refuses an array that does not say what it holds. */
function withItems(schema: JsonObject): JsonObject {
  const node = mapSubschemas(schema, withItems);
  return [node.type].flat().includes('array') ? { items: {}, ...node } : node;
}

/** A plain object schema with no references. It is for showing: arguments are checked against the original. */
export const portableSchema = remembered((schema) => withItems(plainObject(inlineRefs(schema))));
