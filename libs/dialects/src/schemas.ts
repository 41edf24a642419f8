import { inlineRefs, mapSubschemas, plainObject, type JsonObject } from '#contracts';

const portable = new WeakMap<JsonObject, JsonObject>();

/** OpenAI refuses an array that does not say what it holds. */
function withItems(schema: JsonObject): JsonObject {
  const node = mapSubschemas(schema, withItems);
  return [node.type].flat().includes('array') ? { items: {}, ...node } : node;
}

/** A plain object schema with no references. It is for showing: arguments are checked against the original. */
export function portableSchema(schema: JsonObject): JsonObject {
  let result = portable.get(schema);
  if (!result) {
    result = withItems(plainObject(inlineRefs(schema)));
    portable.set(schema, result);
  }
  return result;
}
