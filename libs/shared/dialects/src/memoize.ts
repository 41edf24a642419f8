import { LRUCache } from 'lru-cache';
import { errorMessage, KIB, measureMemory, MIB, type JsonObject } from '#shared/contracts';

export type Outcome<Result> = { result: Result } | { error: string };

export interface Memoized<Result> {
  (schema: JsonObject): Result;
  outcome(schema: JsonObject): Outcome<Result>;
  has(schema: JsonObject): boolean;
  /** Takes an outcome that was worked out on another thread, with its `measureExpansion`. */
  adopt(schema: JsonObject, outcome: Outcome<Result>, expansion?: number): void;
}

const MAX_EXPANDED_BYTES = 128 * MIB;
/** So that all variants of a tool's two schemas fit together. */
const MAX_COUNTED_BYTES = MAX_EXPANDED_BYTES / 16;

/** The catalog's limits count a schema, and so bound what is about its size. Inlined references can be far larger. */
const expanded = new LRUCache<symbol, Outcome<unknown>>({ maxSize: MAX_EXPANDED_BYTES });

/** The memory of an outcome that is over twice its schema's, and otherwise 0. */
export function measureExpansion(schema: JsonObject, outcome: Outcome<unknown>): number {
  const bytes = measureMemory(outcome);
  return bytes > KIB && bytes > 2 * measureMemory(schema, bytes / 2) ? bytes : 0;
}

/** Agents list their tools at every turn, and a catalog's schemas never change. A failure is remembered too. */
export function memoize<Result>(derive: (schema: JsonObject) => Result): Memoized<Result> {
  /** A symbol is a key of `expanded`. */
  const outcomes = new WeakMap<JsonObject, Outcome<Result> | symbol>();
  const find = (schema: JsonObject): Outcome<Result> | undefined => {
    const kept = outcomes.get(schema);
    return typeof kept === 'symbol' ? (expanded.get(kept) as Outcome<Result> | undefined) : kept;
  };
  const adopt = (schema: JsonObject, known: Outcome<Result>, expansion = 0): void => {
    const replaced = outcomes.get(schema);
    if (typeof replaced === 'symbol') expanded.delete(replaced);
    if (expansion === 0) return void outcomes.set(schema, known);
    const key = Symbol();
    expanded.set(key, known, { size: Math.min(expansion, MAX_COUNTED_BYTES) });
    outcomes.set(schema, key);
  };
  const outcome = (schema: JsonObject): Outcome<Result> => {
    let known = find(schema);
    if (known) return known;
    try {
      known = { result: derive(schema) };
    } catch (error) {
      known = { error: errorMessage(error) };
    }
    adopt(schema, known, measureExpansion(schema, known));
    return known;
  };
  const get = (schema: JsonObject): Result => {
    const known = outcome(schema);
    if ('error' in known) throw new Error(known.error);
    return known.result;
  };
  return Object.assign(get, { outcome, adopt, has: (schema: JsonObject) => find(schema) !== undefined });
}
