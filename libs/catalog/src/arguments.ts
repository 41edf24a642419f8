import { Ajv2020, type ErrorObject, type ValidateFunction } from 'ajv/dist/2020.js';
import { RE2JS } from 're2js';
import { invalid, isJsonObject, type FieldIssue, type JsonObject } from '#contracts';

/** Tenants write the patterns, so they run in linear time. One that needs backtracking is not enforced. */
function linearRegExp(pattern: string): { test: (text: string) => boolean; toString: () => string } {
  const toString = (): string => pattern;
  try {
    const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
    return { test: (text) => compiled.matcher(text).find(), toString };
  } catch {
    return { test: () => true, toString };
  }
}

const OPEN_ENDED = ['additionalProperties', 'patternProperties', 'allOf', 'anyOf', 'oneOf', 'if', '$ref'];
const validators = new WeakMap<JsonObject, ValidateFunction>();

/** Throws if the schema is not one that can be checked against. */
export function compileSchema(schema: JsonObject): ValidateFunction {
  let validate = validators.get(schema);
  if (!validate) {
    const { $schema, $async, ...rest } = schema;
    const isClosed = 'properties' in rest && !OPEN_ENDED.some((keyword) => keyword in rest);
    // An instance per schema: one tenant's `$id` must not meet another's, and it is freed with its schema.
    validate = new Ajv2020({
      strict: false,
      allErrors: true,
      useDefaults: true,
      ownProperties: true,
      validateFormats: false,
      validateSchema: false,
      meta: false,
      logger: false,
      code: { regExp: Object.assign(linearRegExp, { code: 'linearRegExp' }) },
    }).compile(isClosed ? { ...rest, additionalProperties: false } : rest);
    validators.set(schema, validate);
  }
  return validate;
}

function pathOf({ instancePath }: ErrorObject): string[] {
  return instancePath
    .split('/')
    .slice(1)
    .map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'));
}

const IS_TYPE: Record<string, (value: unknown) => boolean> = {
  integer: Number.isSafeInteger,
  number: Number.isFinite,
  boolean: (value) => typeof value === 'boolean',
  array: Array.isArray,
  object: isJsonObject,
};

/** Models send `"5"` for 5, and JSON inside a string. Says whether it could put the meant value in place. */
function unquote(args: JsonObject, error: ErrorObject): boolean {
  if (error.keyword !== 'type') return false;
  const path = pathOf(error);
  const name = path.pop() ?? '';
  const parent = path.reduce((object, part) => object[part] as JsonObject, args);
  const text = parent[name];
  if (typeof text !== 'string') return false;
  try {
    const value: unknown = JSON.parse(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
    const types = [error.params.type as string | string[]].flat();
    if (!types.some((type) => IS_TYPE[type]?.(value))) return false;
    parent[name] = value;
    return true;
  } catch {
    return false;
  }
}

function issueOf(error: ErrorObject): FieldIssue {
  const { additionalProperty, missingProperty, allowedValues } = error.params as JsonObject;
  const at = (...rest: unknown[]): string => [...pathOf(error), ...rest].join('.');
  if (additionalProperty !== undefined)
    return { path: at(additionalProperty), message: 'is not a known argument' };
  if (missingProperty !== undefined) return { path: at(missingProperty), message: 'is required' };
  if (allowedValues) return { path: at(), message: `must be one of ${JSON.stringify(allowedValues)}` };
  return { path: at(), message: error.message ?? 'is not valid' };
}

const UNQUOTE_ROUNDS = 3;

/** The arguments as the tool will get them, with defaults filled in, or a refusal naming each bad one. */
export function checkArguments(
  tool: { name: string; inputSchema: JsonObject },
  given: JsonObject,
): JsonObject {
  const validate = compileSchema(tool.inputSchema);
  const args = structuredClone(given);
  for (let round = 0; !validate(args); round++) {
    const errors = validate.errors ?? [];
    if (round === UNQUOTE_ROUNDS || !errors.map((error) => unquote(args, error)).includes(true)) {
      throw invalid('invalid_arguments', `Bad arguments for ${tool.name}`, errors.map(issueOf));
    }
  }
  return args;
}
