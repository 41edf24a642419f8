import { mapSubschemas, asObject, type JsonObject } from '#shared/contracts';

const MAX_PATTERN_CHARS = 2000;
/** Escapes that mean the same in JavaScript, Python and RE2. Python also reads `\uXXXX`, but not as half a pair. */
const SHARED_ESCAPES = /\\(?:[dDwWsSbBfnrtv]|x[\da-fA-F]{2}|u(?![dD][89a-fA-F])[\da-fA-F]{4}|[^\da-zA-Z])/g;
/** Other escapes, lookarounds, named groups, flags, empty classes and huge counts. */
const UNSHARED_SYNTAX = /\\|\(\?(?!:)|\[\^?\]|[{,]\d{6}/;

/** OpenAI compiles patterns with Python's `re` and MCP clients with JavaScript's `u` flag. One failure loses all tools. */
export function isPortablePattern(pattern: string): boolean {
  if (pattern.length > MAX_PATTERN_CHARS || UNSHARED_SYNTAX.test(pattern.replace(SHARED_ESCAPES, '_')))
    return false;
  try {
    new RegExp(pattern, 'u');
    return true;
  } catch {
    return false;
  }
}

/** A normalized schema without the patterns that a client or provider could refuse. */
export function withPortablePatterns(schema: JsonObject): JsonObject {
  const node = mapSubschemas(schema, withPortablePatterns);
  if (typeof node.pattern === 'string' && !isPortablePattern(node.pattern)) delete node.pattern;
  if (!Object.keys(asObject(node.patternProperties)).every(isPortablePattern)) {
    // Without the patterns, the other two keywords would refuse the names that the patterns allow.
    delete node.patternProperties;
    delete node.additionalProperties;
    delete node.unevaluatedProperties;
  }
  return node;
}
