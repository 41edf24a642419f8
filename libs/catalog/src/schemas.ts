import { Ajv2020, type ErrorObject, type ValidateFunction } from 'ajv/dist/2020.js';
import { RE2JS } from 're2js';
import { Problem, type JsonObject } from '#contracts';
import { within } from '#time-limit';

const COMPILE_MS = 3000;
const CHECK_MS = 500;

const OPEN_ENDED = ['additionalProperties', 'patternProperties', 'allOf', 'anyOf', 'oneOf', 'if', '$ref'];
/** With these keywords, a check can take far longer than reading the schema and the value does. */
const COSTLY = /"(\$ref|\$dynamicRef|\$recursiveRef|pattern|patternProperties|uniqueItems)":/;

const validators = new WeakMap<JsonObject, { validate: ValidateFunction; isCostly: boolean }>();

const tooSlow = (ms: number): Problem =>
  new Problem('invalid_arguments', `Checking against the tool's schema took more than ${ms} ms.`);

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

function compile({ $schema, $async, ...schema }: JsonObject): ValidateFunction {
  const isClosed = 'properties' in schema && !OPEN_ENDED.some((keyword) => keyword in schema);
  // An instance per schema: one tenant's `$id` must not meet another's, and it is freed with its schema.
  return new Ajv2020({
    strict: false,
    allErrors: true,
    useDefaults: true,
    ownProperties: true,
    validateFormats: false,
    validateSchema: false,
    meta: false,
    logger: false,
    code: { regExp: Object.assign(linearRegExp, { code: 'linearRegExp' }) },
  }).compile(isClosed ? { ...schema, additionalProperties: false } : schema);
}

/** How a value fails a schema. It fills the value's defaults in, and throws if the schema cannot be used. */
export function mismatchesOf(schema: JsonObject, value: unknown): ErrorObject[] {
  const known = validators.get(schema) ?? {
    validate: within(COMPILE_MS, () => compile(schema), tooSlow),
    isCostly: COSTLY.test(JSON.stringify(schema)),
  };
  const { validate, isCostly } = known;
  // One that is interrupted may be left in any state, so it is not kept.
  if (isCostly) validators.delete(schema);
  const isValid = isCostly ? within(CHECK_MS, () => validate(value), tooSlow) : validate(value);
  validators.set(schema, known);
  return isValid ? [] : (validate.errors ?? []);
}
