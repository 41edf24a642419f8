import type { JsonObject } from '#contracts';

/** Agents list their tools at every turn, and a catalog's schemas never change. A failure is remembered too. */
export function remembered<Result>(derive: (schema: JsonObject) => Result): (schema: JsonObject) => Result {
  const outcomes = new WeakMap<JsonObject, { result: Result } | { error: unknown }>();
  return (schema) => {
    let outcome = outcomes.get(schema);
    if (!outcome) {
      try {
        outcome = { result: derive(schema) };
      } catch (error) {
        outcome = { error };
      }
      outcomes.set(schema, outcome);
    }
    if ('error' in outcome) throw outcome.error;
    return outcome.result;
  };
}
