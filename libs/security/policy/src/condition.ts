import { Environment, EvaluationError } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { errorMessage, KIB, measureMemory, MIB, Problem, type JsonObject } from '#shared/contracts';
import {
  boundNode,
  registerBoundedMethods,
  resetBuiltBytes,
  type ConditionNode as Node,
} from './condition-bounds.js';

export interface ConditionVariables {
  args: JsonObject;
  user: string | null;
  /** The file that a file tool acts on, spelled one way. */
  path: string | null;
  key: { id: string; name: string; role: string; maxTier: string };
  /** `email` is null unless it is verified. */
  person: { email: string | null; groups: string[] } | null;
  tool: { name: string; tier: string; method: string | null; readOnly: boolean; destructive: boolean };
}

/** Throws if the condition cannot be evaluated. */
type Condition = (variables: ConditionVariables) => boolean;

class ConditionError extends Error {
  constructor(
    message: string,
    /** Characters from the start of the condition. */
    readonly offset: number,
  ) {
    super(message);
  }
}

/** The patterns of the condition that is running. A match changes them, so conditions share none. */
let patterns = new Map<string, RE2JS>();

const MAX_CACHED_SIZE = 4 * MIB;
/** What an instruction of a compiled pattern counts for, in characters of a condition. */
const INSTRUCTION_SIZE = 8;

const MAX_KEPT_PATTERNS = 32;

function findPattern(source: string): RE2JS {
  const pattern = patterns.get(source) ?? RE2JS.compile(source);
  if (patterns.size < MAX_KEPT_PATTERNS) patterns.set(source, pattern);
  return pattern;
}

const environment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  .registerVariable('args', 'map')
  .registerVariable('user', 'dyn')
  .registerVariable('path', 'dyn')
  .registerVariable('key', 'map')
  .registerVariable('person', 'dyn')
  .registerVariable('tool', 'map')
  .registerFunction('string.re2Matches(string): bool', (text: string, pattern: string) =>
    findPattern(pattern).matcher(text).find(),
  );
registerBoundedMethods(environment);

function* listNodes(value: unknown): Generator<Node> {
  if (Array.isArray(value)) for (const item of value) yield* listNodes(item);
  else if (typeof value === 'object' && value !== null && 'op' in value) {
    yield value as Node;
    yield* listNodes((value as Node).args);
  }
}

const CONSTANT_TIME_OPS = ['value', 'id', '.', 'list', '!_', '&&', '||'];
const COMPARISONS = ['==', '!=', '<', '<=', '>', '>='];
const MAX_QUICK_CHARS = 2000;
const MAX_QUICK_BYTES = 16 * KIB;

const isLiteral = (node?: Node): boolean =>
  node?.op === 'value' || (node?.op === 'list' && (node.args as Node[]).every(isLiteral));

/** Whether the node's cost depends on the condition's text alone, as long as the call is small. */
function hasFixedCost({ op, args }: Node): boolean {
  if (op === 'in') return isLiteral((args as Node[])[1]);
  return COMPARISONS.includes(op) ? (args as Node[]).some(isLiteral) : CONSTANT_TIME_OPS.includes(op);
}

const fixedCostConditions = new WeakSet<Condition>();
const patternSizes = new WeakMap<Condition, number>();

/** The library takes an object's field named `constructor` for its class. A map has no such fault. */
function toMaps(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toMaps);
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, toMaps(item)] as const);
  // The others stay objects, since the library finds no map equal to a literal.
  return Object.hasOwn(value, 'constructor') ? new Map(entries) : Object.fromEntries(entries);
}

function runProgram(program: (variables: object) => unknown, variables: ConditionVariables): unknown {
  try {
    return program(variables);
  } catch (error) {
    // Only now, since copying large arguments takes long.
    if (!(error instanceof EvaluationError) || error.code !== 'unsupported_type') throw error;
    return program({ ...variables, args: toMaps(variables.args) });
  }
}

function compileCondition(source: string): Condition {
  const own = (patterns = new Map<string, RE2JS>());
  const { error, type } = environment.check(source);
  if (error) throw new ConditionError(error.summary, error.range?.start ?? 0);
  if (type !== 'bool' && type !== 'dyn')
    throw new ConditionError(`It gives ${String(type)}, not true or false`, 0);

  const program = environment.parse(source);
  const methods = [...listNodes(program.ast)]
    .filter(({ op }) => op === 'rcall')
    .map(({ args }) => args as [string, Node, Node[]]);
  for (const method of methods.filter(([name]) => name === 'matches')) {
    // CEL specifies RE2. The library backtracks instead, which can take exponential time.
    method[0] = 're2Matches';
    const [pattern] = method[2];
    try {
      if (pattern?.op === 'value') own.set(pattern.args as string, findPattern(pattern.args as string));
    } catch (cause) {
      throw new ConditionError((cause as Error).message, pattern?.start ?? 0);
    }
  }
  for (const node of listNodes(program.ast)) boundNode(node);
  const condition: Condition = (variables) => {
    // A copy, so that patterns that a call chose last for this evaluation only.
    patterns = new Map(own);
    resetBuiltBytes();
    const result = runProgram(program, variables);
    if (typeof result !== 'boolean') throw new Error('It did not give true or false');
    return result;
  };
  if ([...listNodes(program.ast)].every(hasFixedCost)) fixedCostConditions.add(condition);
  patternSizes.set(
    condition,
    own.values().reduce((sum, pattern) => sum + pattern.programSize() * INSTRUCTION_SIZE, 0),
  );
  return condition;
}

// With a `max`, taking out the only entry would reset arrays of that length, for every call.
const conditions = new LRUCache<string, Condition>({
  maxSize: MAX_CACHED_SIZE,
  sizeCalculation: (condition, source) => Math.max(source.length + (patternSizes.get(condition) ?? 0), KIB),
});

function evaluate(source: string, variables: ConditionVariables): boolean {
  const condition = conditions.get(source) ?? compileCondition(source);
  // A deadline may interrupt the condition in any state, so it is cached only after it returns.
  conditions.delete(source);
  const result = condition(variables);
  conditions.set(source, condition);
  return result;
}

/** Whether the conditions are short, already compiled, and only compare values with literals. */
export function areQuick(sources: string[]): boolean {
  let chars = 0;
  return sources.every((source) => {
    const condition = (chars += source.length) <= MAX_QUICK_CHARS && conditions.peek(source);
    return condition && fixedCostConditions.has(condition);
  });
}

/** The library lists an object's keys to learn its type, at each comparison. */
export const areSmall = (variables: ConditionVariables): boolean =>
  measureMemory(variables, MAX_QUICK_BYTES) <= MAX_QUICK_BYTES;

export interface ConditionMatch {
  position: number;
  /** Why that condition could not be evaluated. */
  error?: string;
}

/** The first condition that holds or throws. The caller sets the deadline. */
export function findMatch({
  sources,
  variables,
}: {
  sources: string[];
  variables: ConditionVariables;
}): ConditionMatch | undefined {
  for (const [position, source] of sources.entries()) {
    try {
      if (evaluate(source, variables)) return { position };
    } catch (error) {
      return {
        position,
        error: errorMessage(error).split('\n', 1).join('').replace('Bounded(', '(').slice(0, 200),
      };
    }
  }
  return undefined;
}

/** Compiles each rule's condition. The caller sets the deadline. */
export function assertConditionsCompile(sources: (string | undefined)[]): void {
  for (const [rule, source] of sources.entries()) {
    try {
      if (source !== undefined) compileCondition(source);
    } catch (error) {
      if (!(error instanceof ConditionError)) throw error;
      const column = error.offset + 1;
      const message = `does not compile at column ${column}: ${error.message}.`;
      const issues = [{ path: `rules.${rule}.when`, message }];
      throw new Problem('invalid_policy', `rules[${rule}].when ${message}`, { rule, column, issues });
    }
  }
}
