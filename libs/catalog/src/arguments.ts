import type { ErrorObject } from 'ajv/dist/2020.js';
import { invalid, isOfType, type FieldIssue, type JsonObject } from '#contracts';
import { mismatchesOf } from './schemas.js';

function pathOf({ instancePath }: ErrorObject): string[] {
  return instancePath
    .split('/')
    .slice(1)
    .map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'));
}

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
    if (!types.some((type) => isOfType(type, value))) return false;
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
  const args = structuredClone(given);
  for (let round = 0; ; round++) {
    const errors = mismatchesOf(tool.inputSchema, args);
    if (errors.length === 0) return args;
    if (round === UNQUOTE_ROUNDS || !errors.map((error) => unquote(args, error)).includes(true)) {
      throw invalid('invalid_arguments', `Bad arguments for ${tool.name}`, errors.map(issueOf));
    }
  }
}
