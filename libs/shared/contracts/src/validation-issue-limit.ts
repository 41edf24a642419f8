import { z } from 'zod';

type Schema = z.core.$ZodType;
type Parts = Partial<Record<(typeof CHILDREN)[number], Schema>> & {
  options?: Schema[];
  shape?: Record<string, Schema>;
};

/** Far more than a refusal names. */
const MAX_CONTAINER_ISSUES = 100;

/** Where an array's or a record's definition holds the schemas of its items. */
const ITEMS = ['element', 'keyType', 'valueType'] as const;
const CHILDREN = [...ITEMS, 'innerType', 'in', 'out'] as const;

const copies = new WeakMap<Schema, Schema>();

/**
 * For values from outside: a copy of the schema whose arrays and records stop checking items once they have
 * many issues. It accepts the same values. Zod's own `abortEarly` is internal, hides every bad field but the
 * first, and stops neither at a failed format check nor in a record. The schema must not be recursive.
 */
export function withBoundedErrors<Given extends Schema>(schema: Given): Given {
  const copy = copies.get(schema) ?? guardLength(copyWithLimit(schema));
  copies.set(schema, copy);
  return copy as Given;
}

/** Zod's length checks also read an object's own `length`, and throw if that cannot become a number. */
function guardLength(schema: Schema): Schema {
  const { type, checks = [] } = schema._zod.def;
  if (!['string', 'array'].includes(type) || checks.length === 0) return schema;
  return withRun(schema, (payload, context) => {
    if (typeof (payload.value as { length?: unknown } | null | undefined)?.length === 'object')
      payload.value = {};
    return schema._zod.run(payload, context);
  });
}

function copyWithLimit(schema: Schema): Schema {
  const def = schema._zod.def as Parts;
  const parts: Parts = {};
  for (const name of CHILDREN) if (def[name]) parts[name] = withBoundedErrors(def[name]);
  if (def.options) parts.options = def.options.map(withBoundedErrors);
  if (def.shape)
    parts.shape = Object.fromEntries(
      Object.entries(def.shape).map(([key, field]) => [key, withBoundedErrors(field)]),
    );
  if (ITEMS.some((name) => parts[name])) return limitContainer(schema, parts);
  return Object.keys(parts).length > 0 ? withParts(schema, parts) : schema;
}

function limitContainer(schema: Schema, parts: Parts): Schema {
  /** The issues of the container that is being parsed. */
  let issues: z.core.$ZodRawIssue[] = [];
  for (const name of ITEMS) {
    const item = parts[name];
    if (!item) continue;
    parts[name] = withRun(item, (payload, context) => {
      if (issues.length < MAX_CONTAINER_ISSUES) return item._zod.run(payload, context);
      // Aborts, so that no refinement reads the unchecked items.
      Object.assign(issues[0] ?? {}, { continue: false });
      return payload;
    });
  }
  const container = withParts(schema, parts);
  return withRun(container, (payload, context) => {
    const outer = issues;
    issues = payload.issues;
    try {
      return container._zod.run(payload, context);
    } finally {
      issues = outer;
    }
  });
}

/** `mergeDefs` keeps getters, such as the one that gives each parse its own default value. */
function withParts(schema: Schema, parts: Parts): Schema {
  return z.core.clone(schema, z.core.util.mergeDefs(schema._zod.def, parts) as Schema['_zod']['def']);
}

function withRun(schema: Schema, run: Schema['_zod']['run']): Schema {
  const copy = z.core.clone(schema);
  copy._zod.run = run;
  return copy;
}
