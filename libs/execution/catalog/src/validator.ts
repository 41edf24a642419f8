import {
  _,
  Ajv2020,
  type ErrorObject,
  type FuncKeywordDefinition,
  type ValidateFunction,
} from 'ajv/dist/2020.js';
import { stringify } from 'safe-stable-stringify';
import { RE2JS } from 're2js';
import { isJsonObject, KIB, measureMemory, type JsonObject } from '#shared/contracts';
import { STEP_COST_KEYWORD, type StepCost } from './prepare-schema.js';

export class OverBudgetError extends Error {}

/** Counts a check's steps, so that a costly check can be abandoned early. A step is under a microsecond. */
export class Budget {
  constructor(private steps: number) {}

  spend(steps: number): void {
    this.steps -= steps;
    if (this.steps < 0) throw new OverBudgetError();
  }
}

const STEPS_TO_COMPILE_INSTRUCTION = 30;
const UNICODE_CLASS_INSTRUCTIONS = 20;
/** Ignoring case makes the compiler visit every character of a range. */
const CASE_FOLDING_FACTOR = 50;

/** At least the size of a pattern's program, in which a counted repeat is written out. */
function estimateInstructions(pattern: string): number {
  let size = pattern.length + UNICODE_CLASS_INSTRUCTIONS * (pattern.match(/\\p/gi)?.length ?? 0);
  for (const [, group, low, high] of pattern.matchAll(/(\))?\{(\d{1,9})(?:,(\d{0,9}))?\}/g)) {
    const count = Math.max(1, Number(low), Number(high ?? 0));
    size = group ? size * count : size + count;
  }
  return /\(\?[a-z]*i/.test(pattern) ? size * CASE_FOLDING_FACTOR : size;
}

/** Tenants write the patterns, so matching must take linear time. A pattern that needs backtracking is not enforced. */
function compilePattern(pattern: string): RE2JS | null {
  try {
    return RE2JS.compile(RE2JS.translateRegExp(pattern));
  } catch {
    return null;
  }
}

function countSteps(
  { steps, countsCharacters, comparesItems, readsWhole }: StepCost,
  value: unknown,
): number {
  if (readsWhole && typeof value === 'object') steps += JSON.stringify(value).length / 2;
  if (typeof value === 'string') return steps + (countsCharacters ? value.length / 50 : 0);
  if (isJsonObject(value)) return steps * (1 + Object.keys(value).length);
  if (!Array.isArray(value)) return steps;
  const comparing = comparesItems ? (value.length * JSON.stringify(value).length) / 20 : 0;
  return steps * (1 + value.length) + comparing;
}

const isPrimitive = (value: unknown): boolean => typeof value !== 'object' || value === null;

/** Ajv's own `enum` scans the list; this keyword does a lookup. */
const ENUM: FuncKeywordDefinition = {
  keyword: 'enum',
  errors: false,
  error: {
    message: 'is not an allowed value',
    params: ({ schemaCode }) => _`{allowedValues: ${schemaCode}}`,
  },
  compile(allowed: unknown[]) {
    const primitives = new Set(allowed.filter(isPrimitive));
    const others = new Set(allowed.filter((item) => !isPrimitive(item)).map((item) => stringify(item)));
    return (value: unknown) =>
      isPrimitive(value) ? primitives.has(value) : others.size > 0 && others.has(stringify(value));
  },
};

/** What a validator holds: Ajv itself, the code for each byte of the schema, and the patterns' programs. */
const BASE_BYTES = 32 * KIB;
const CODE_FACTOR = 4;
const INSTRUCTION_BYTES = 128;
/** A longer program is over the budget of a check on the event loop, and is never compiled there. */
const MAX_COUNTED_INSTRUCTIONS = 1000;

/** A compiled schema, made from the result of `prepareForChecking`. */
export class Validator {
  /** Roughly the memory that it holds. */
  bytes = BASE_BYTES;
  private readonly validate: ValidateFunction;
  private budget = new Budget(0);

  constructor(prepared: JsonObject) {
    this.bytes += CODE_FACTOR * measureMemory(prepared);
    const regExp = Object.assign((pattern: string) => this.createMatcher(pattern), { code: 'createMatcher' });
    // An instance for each schema, so that it is freed with its schema.
    this.validate = new Ajv2020({
      strict: false,
      allErrors: true,
      ownProperties: true,
      validateFormats: false,
      validateSchema: false,
      meta: false,
      logger: false,
      inlineRefs: 10,
      loopRequired: 2,
      multipleOfPrecision: 7,
      code: { regExp, optimize: false },
    })
      .removeKeyword('enum')
      .addKeyword(ENUM)
      .addKeyword({
        keyword: STEP_COST_KEYWORD,
        before: '$ref',
        errors: false,
        valid: true,
        validate: (weight: StepCost, value: unknown) => {
          this.budget.spend(countSteps(weight, value));
          return true;
        },
      })
      .compile(prepared);
  }

  findErrors(value: unknown, budget: Budget): ErrorObject[] {
    this.budget = budget;
    const errors = this.validate(value) ? [] : (this.validate.errors ?? []);
    this.validate.errors = null;
    return errors;
  }

  private createMatcher(pattern: string): { test: (text: string) => boolean; toString: () => string } {
    this.bytes += INSTRUCTION_BYTES * Math.min(estimateInstructions(pattern), MAX_COUNTED_INSTRUCTIONS);
    let compiled: RE2JS | null | undefined;
    const test = (text: string): boolean => {
      if (compiled === undefined) {
        this.budget.spend(STEPS_TO_COMPILE_INSTRUCTION * estimateInstructions(pattern));
        compiled = compilePattern(pattern);
      }
      if (!compiled) return true;
      this.budget.spend(10 + (text.length * compiled.programSize()) / 4);
      return compiled.matcher(text).find();
    };
    return { test, toString: () => pattern };
  }
}
