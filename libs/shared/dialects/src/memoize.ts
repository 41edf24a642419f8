import { errorMessage, type JsonObject } from '#shared/contracts';

export type Outcome<Result> = { result: Result } | { error: string };

export interface Memoized<Result> {
  (schema: JsonObject): Result;
  outcome(schema: JsonObject): Outcome<Result>;
  /** Takes an outcome that was worked out on another thread. */
  adopt(schema: JsonObject, outcome: Outcome<Result>): void;
}

/** Agents list their tools at every turn, and a catalog's schemas never change. A failure is remembered too. */
export function memoize<Result>(derive: (schema: JsonObject) => Result): Memoized<Result> {
  const outcomes = new WeakMap<JsonObject, Outcome<Result>>();
  const adopt = (schema: JsonObject, known: Outcome<Result>): void => void outcomes.set(schema, known);
  const outcome = (schema: JsonObject): Outcome<Result> => {
    let known = outcomes.get(schema);
    if (known) return known;
    try {
      known = { result: derive(schema) };
    } catch (error) {
      known = { error: errorMessage(error) };
    }
    adopt(schema, known);
    return known;
  };
  const get = (schema: JsonObject): Result => {
    const known = outcome(schema);
    if ('error' in known) throw new Error(known.error);
    return known.result;
  };
  return Object.assign(get, { outcome, adopt });
}
