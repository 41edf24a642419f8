import { z } from 'zod';
import { callResultSchema, type CallResult } from './calls.js';
import { isJsonObject, type JsonObject } from './common.js';
import type { HttpResponse } from './http-response.js';

/** An object whose content is not looked at, however large. */
export const opaqueObject = z.custom<JsonObject>(isJsonObject, 'must be an object');

/** Any value, or none: JSON leaves out a field that is undefined. */
export const opaqueValue = z.unknown().default(null);

/** Masking a secret can change any key or number in a response, so a stored response has no fixed shape. */
export const storedResult: z.ZodType<CallResult> = callResultSchema.extend({
  response: z.custom<HttpResponse>(isJsonObject).optional(),
});

/**
 * Checks a value that Skillyard stored, and returns that same value. Fields that the schema does not name
 * are kept, in their order, and the schema's defaults and transforms are not applied.
 */
export function checkStored<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const { error } = schema.safeParse(value);
  if (error) throw new Error(`Stored JSON has an unexpected shape. ${z.prettifyError(error)}`);
  return value as Value;
}

export function parseStored<Value>(schema: z.ZodType<Value>, json: string): Value {
  return checkStored(schema, JSON.parse(json));
}
