import type { ErrorObject } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';
import {
  asArray,
  errorMessage,
  MIB,
  Problem,
  shorten,
  type FieldIssue,
  type JsonObject,
} from '#shared/contracts';
import { normalizeSchema } from '#shared/dialects';
import { prepareForChecking } from './prepare-schema.js';
import { Defaults } from './defaults.js';
import { repairArguments, splitPath, unquoteFiles } from './repairs.js';
import { Budget, Validator } from './validator.js';

const MAX_REPAIR_ROUNDS = 10;
const MAX_ISSUES = 20;
const MAX_PATH_CHARS = 100;
const MAX_MESSAGE_CHARS = 300;
const MAX_LISTED_VALUES = 100;

/** Who produced the value: a program or a model (arguments), or a tool (a result). */
export type Sender = 'program' | 'model' | 'tool';

export interface CheckResult {
  /** The arguments as the tool will get them. Absent if there are issues. */
  args?: JsonObject;
  issues: FieldIssue[];
}

export interface CompiledSchema {
  normal: JsonObject;
  validator: Validator;
}

function normalizeOrRefuse(schema: JsonObject): JsonObject {
  try {
    return normalizeSchema(schema);
  } catch (error) {
    throw new Problem('tool_unavailable', `The tool's schema is broken: ${errorMessage(error)}`);
  }
}

/** Undefined if the schema has over `maxParts` subschemas. */
export function compileSchema(
  schema: JsonObject,
  sender: Sender,
  maxParts: number,
): CompiledSchema | undefined {
  const normal = normalizeOrRefuse(schema);
  const prepared = prepareForChecking(normal, { isArguments: sender !== 'tool', maxParts });
  return prepared && { normal, validator: new Validator(prepared) };
}

function describeError({ instancePath, params, message = 'is not valid' }: ErrorObject): FieldIssue {
  const { additionalProperty, missingProperty, allowedValues, allowedValue } = params as JsonObject;
  const issue = (text: string, ...rest: unknown[]): FieldIssue => ({
    path: shorten([...splitPath(instancePath), ...rest].join('.'), MAX_PATH_CHARS),
    message: shorten(text, MAX_MESSAGE_CHARS),
  });
  if (additionalProperty !== undefined) return issue('is not a known argument', additionalProperty);
  if (missingProperty !== undefined) return issue('is required', missingProperty);
  if (allowedValue !== undefined) return issue(`must be ${JSON.stringify(allowedValue)}`);
  if (!allowedValues) return issue(message);
  return issue(`must be one of ${JSON.stringify(asArray(allowedValues).slice(0, MAX_LISTED_VALUES))}`);
}

const describeErrors = (errors: ErrorObject[]): FieldIssue[] =>
  errors.slice(0, MAX_ISSUES).map(describeError);

function copy(value: unknown, budget: Budget): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    budget.spend(1 + value.length);
    return value.map((item) => copy(item, budget));
  }
  const names = Object.keys(value);
  budget.spend(1 + names.length);
  return Object.fromEntries(names.map((name) => [name, copy((value as JsonObject)[name], budget)]));
}

/** Leaves `value` as it is. Throws `OverBudgetError`. */
export function checkValue(
  { normal, validator }: CompiledSchema,
  value: unknown,
  sender: Sender,
  budget: Budget,
): CheckResult {
  if (sender === 'tool') {
    const errors = validator.findErrors(value, budget);
    return { issues: describeErrors(errors.filter(({ keyword }) => keyword !== 'additionalProperties')) };
  }
  const args = copy(value, budget) as JsonObject;
  const repairing = { defaults: new Defaults(normal, budget), budget, isFromModel: sender === 'model' };
  if (repairing.isFromModel) unquoteFiles(args, normal, budget);
  for (let round = 0; ; round++) {
    repairing.defaults.fill(args);
    const errors = validator.findErrors(args, budget);
    if (errors.length === 0) return { args, issues: [] };
    if (round === MAX_REPAIR_ROUNDS || !repairArguments(args, errors, repairing))
      return { issues: describeErrors(errors) };
  }
}

export interface ThreadCheck {
  schemaJson: string;
  value: unknown;
  sender: Sender;
}

const compiledOnThread = new LRUCache<string, CompiledSchema>({ max: 500, maxSize: 8 * MIB });

/** The thread's entry point. Runs under a deadline, with no step budget. */
export function checkOnThread({ schemaJson, value, sender }: ThreadCheck): CheckResult {
  const key = `${sender === 'tool' ? 'result' : 'arguments'}:${schemaJson}`;
  const compiled =
    compiledOnThread.get(key) ?? compileSchema(JSON.parse(schemaJson) as JsonObject, sender, Infinity);
  if (!compiled) throw new Error('A schema was not compiled.');
  compiledOnThread.set(key, compiled, { size: key.length });
  return checkValue(compiled, value, sender, new Budget(Infinity));
}
