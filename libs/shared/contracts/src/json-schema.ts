import { isJsonObject, type JsonObject } from './common.js';

const HOLDS_ONE = [
  'items',
  'additionalProperties',
  'not',
  'if',
  'then',
  'else',
  'contains',
  'propertyNames',
  'unevaluatedProperties',
  'unevaluatedItems',
  'contentSchema',
];
const HOLDS_LIST = ['allOf', 'anyOf', 'oneOf', 'prefixItems', 'items'];
const HOLDS_MAP = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];

export const asObject = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});
export const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export function mapValues<From, To>(
  object: Record<string, From>,
  change: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}

/** A copy with each direct subschema changed. Values that only look like schemas (`default`, `enum`) stay. */
export function mapSubschemas(
  schema: JsonObject,
  change: (subschema: JsonObject, keyword: string, key?: string | number) => JsonObject,
): JsonObject {
  return Object.fromEntries(
    Object.entries(schema).map(([keyword, value]) => {
      const visit = (held: unknown, key?: string | number): unknown =>
        isJsonObject(held) ? change(held, keyword, key) : held;
      if (Array.isArray(value)) return [keyword, HOLDS_LIST.includes(keyword) ? value.map(visit) : value];
      if (!HOLDS_MAP.includes(keyword)) return [keyword, HOLDS_ONE.includes(keyword) ? visit(value) : value];
      const members = Object.entries(asObject(value)).map(([key, held]) => [key, visit(held, key)]);
      return [keyword, Object.fromEntries(members)];
    }),
  );
}

/** The direct subschemas, each with the keyword that holds it. */
export function listSubschemas(schema: JsonObject): [subschema: JsonObject, keyword: string][] {
  const found: [JsonObject, string][] = [];
  mapSubschemas(schema, (subschema, keyword) => {
    found.push([subschema, keyword]);
    return subschema;
  });
  return found;
}

/** The keys that a `$ref` goes through. Throws unless it is a path within its document. */
export function parseRefPath(ref: string): string[] {
  if (ref !== '#' && !ref.startsWith('#/'))
    throw new Error(`The reference ${ref} is not a path within its document, such as #/$defs/name.`);
  return decodeURIComponent(ref)
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** Undefined if the path leads nowhere. */
export function followRefPath(root: JsonObject, path: string[]): JsonObject | undefined {
  let target: unknown = root;
  for (const key of path) {
    if (typeof target !== 'object' || target === null || !Object.hasOwn(target, key)) return undefined;
    target = (target as JsonObject)[key];
  }
  return asObject(target);
}

/** What a `$ref` within the document points at. Throws for any other. */
export function resolveRef(root: JsonObject, ref: string): JsonObject {
  const target = followRefPath(root, parseRefPath(ref));
  if (!target) throw new Error(`The reference ${ref} leads nowhere.`);
  return target;
}

const MAX_REPEATS = 2;
const MAX_REF_DEPTH = 12;
const MAX_NODES = 500;
const MAX_COPIED_CHARS = 200_000;
/** Subschemas under these keywords describe the same value as their parent. */
const COMBINERS = ['allOf', 'anyOf', 'oneOf'];

/**
 * The schema with no `$ref` left. Past the bounds on recursion and size, a reference keeps only its type.
 * It goes level by level, so the deepest go first, and the root keeps every field of its parts.
 */
export function inlineRefs(schema: JsonObject, root: JsonObject = schema): JsonObject {
  let nodes = 0;
  let room = JSON.stringify(schema).length + MAX_COPIED_CHARS;
  const partsOfRoot = new Set<JsonObject>();
  const nextLevels: (() => void)[] = [];
  const later = (node: JsonObject, trail: string[]): JsonObject => {
    const result = {};
    nextLevels.push(() => Object.assign(result, inline(node, trail, false)));
    return result;
  };
  const inline = (node: JsonObject, trail: string[], isRoot: boolean): JsonObject => {
    const { $ref, $defs, definitions, $schema, $id, ...own } = node;
    const rest = mapSubschemas(own, (subschema, keyword) => {
      nodes += 1;
      return COMBINERS.includes(keyword) ? inline(subschema, trail, isRoot) : later(subschema, trail);
    });
    if (typeof $ref !== 'string') return rest;
    const target = resolveRef(root, $ref);
    const isOverBounds =
      nodes > MAX_NODES ||
      room < 0 ||
      trail.length >= MAX_REF_DEPTH ||
      trail.filter((ref) => ref === $ref).length >= MAX_REPEATS;
    const { type, nullable } = target;
    if (isRoot && !partsOfRoot.has(target)) partsOfRoot.add(target);
    else if (isOverBounds) return { ...(type !== undefined && { type, nullable }), ...rest };
    room -= JSON.stringify(target).length;
    return { ...inline(target, [...trail, $ref], isRoot), ...rest };
  };
  const result = inline(schema, [], true);
  for (const fill of nextLevels) fill();
  return result;
}

/** Folds `allOf`, `anyOf` and `oneOf` into one object schema that allows at least what they do. */
export function flattenToObjectSchema(
  schema: JsonObject,
): JsonObject & { properties: JsonObject; required: string[] } {
  const {
    allOf,
    anyOf,
    oneOf,
    not,
    if: condition,
    then,
    else: otherwise,
    enum: values,
    const: value,
    ...own
  } = schema;
  const plainParts = (list: unknown): ReturnType<typeof flattenToObjectSchema>[] =>
    asArray(list).map((part) => flattenToObjectSchema(asObject(part)));
  const [all, choices] = [plainParts(allOf), [...plainParts(anyOf), ...plainParts(oneOf)]];
  const variants = new Map<string, Map<string, unknown>>();
  for (const [name, variant] of choices.flatMap(({ properties }) => Object.entries(properties)))
    variants.set(
      name,
      (variants.get(name) ?? new Map<string, unknown>()).set(JSON.stringify(variant), variant),
    );
  const chosen = [...variants].map(([name, forms]): [string, unknown] => {
    const options = [...forms.values()];
    return [name, options.length > 1 ? { anyOf: options } : options[0]];
  });
  const demands = choices.map((choice) => new Set(choice.required));
  const required = [
    ...asArray(own.required).filter((name) => typeof name === 'string'),
    ...all.flatMap((part) => part.required),
    ...(choices[0]?.required ?? []).filter((name) => demands.every((names) => names.has(name))),
  ];
  return {
    ...own,
    type: 'object',
    properties: Object.fromEntries([
      ...chosen,
      ...[...all, own].flatMap((part) => Object.entries(asObject(part.properties))),
    ]),
    required: [...new Set(required)],
  };
}

/** The pattern of a string that stands for an integer too long for a number. It is sent on as that integer. */
export const LONG_INTEGER = '^-?[1-9][0-9]{15,19}$';
