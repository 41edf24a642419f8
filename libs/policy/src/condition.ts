import { Environment } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import type { JsonObject } from '#contracts';
import { within } from '#time-limit';

export interface Facts {
  args: JsonObject;
  user: string | null;
  /** The file that a file tool acts on, spelled one way. */
  path: string | null;
  key: { id: string; name: string; role: string; maxTier: string };
}

/** Throws if it cannot be evaluated. */
export type Condition = (facts: Facts) => boolean;

export class ConditionError extends Error {
  constructor(
    message: string,
    /** Characters from the start of the condition. */
    readonly offset: number,
  ) {
    super(message);
  }
}

const LOOP_MACROS = ['all', 'exists', 'exists_one', 'map', 'filter'];
const LOOP_BUDGET_MS = 250;

const patterns = new LRUCache<string, RE2JS>({ max: 1000, memoMethod: (pattern) => RE2JS.compile(pattern) });

const environment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  .registerVariable('args', 'map')
  .registerVariable('user', 'dyn')
  .registerVariable('path', 'dyn')
  .registerVariable('key', 'map')
  .registerFunction('string.re2Matches(string): bool', (text: string, pattern: string) =>
    patterns.memo(pattern).matcher(text).find(),
  );

interface Node {
  op: string;
  args: unknown;
  start: number;
}

function* nodesIn(value: unknown): Generator<Node> {
  if (Array.isArray(value)) for (const item of value) yield* nodesIn(item);
  else if (typeof value === 'object' && value !== null && 'op' in value) {
    yield value as Node;
    yield* nodesIn((value as Node).args);
  }
}

const tooSlow = (ms: number): Error => new Error(`It timed out after ${ms} ms`);

export function compileCondition(source: string): Condition {
  const { error, type } = environment.check(source);
  if (error) throw new ConditionError(error.summary, error.range?.start ?? 0);
  if (type !== 'bool' && type !== 'dyn')
    throw new ConditionError(`It gives ${String(type)}, not true or false`, 0);

  const program = environment.parse(source);
  const methods = [...nodesIn(program.ast)]
    .filter(({ op }) => op === 'rcall')
    .map(({ args }) => args as [string, Node, Node[]]);
  for (const method of methods.filter(([name]) => name === 'matches')) {
    // CEL specifies RE2. The library backtracks instead, which a tenant could use to stall the gateway.
    method[0] = 're2Matches';
    const [pattern] = method[2];
    try {
      if (pattern?.op === 'value') patterns.memo(pattern.args as string);
    } catch (cause) {
      throw new ConditionError((cause as Error).message, pattern?.start ?? 0);
    }
  }
  const hasLoop = methods.some(([name]) => LOOP_MACROS.includes(name));
  return (facts) => {
    const result: unknown = hasLoop
      ? within<unknown>(LOOP_BUDGET_MS, () => program(facts), tooSlow)
      : program(facts);
    if (typeof result !== 'boolean') throw new Error('It did not give true or false');
    return result;
  };
}
