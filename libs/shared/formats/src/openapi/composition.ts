import { isJsonObject, asArray, asObject, type JsonObject } from '#shared/contracts';

const flattenAllOf = ({ allOf, ...own }: JsonObject): JsonObject[] => [
  ...asArray(allOf).map(asObject).flatMap(flattenAllOf),
  own,
];

const toAllOf = (schemas: unknown[]): unknown => (schemas.length > 1 ? { allOf: schemas } : schemas[0]);

/** The values in every list. Lists that share none contradict each other, and then any of their values passes. */
function intersectValues(lists: unknown[][]): unknown[] {
  const all = [...new Set(lists.flat())];
  const sets = lists.map((list) => new Set(list));
  const common = all.filter((value) => sets.every((set) => set.has(value)));
  return common.length > 0 ? common : all;
}

/**
 * Folds `allOf` into one schema, one level deep, as code generators read it: a part may require a field that another
 * marks read-only, or forbid the fields that another adds. `oneOf` becomes `anyOf`, since documents often list
 * overlapping choices, which would refuse good arguments.
 */
export function mergeAllOf(schema: JsonObject): JsonObject {
  if (!('allOf' in schema) && !('oneOf' in schema)) return schema;
  const parts = flattenAllOf(schema);
  const collect = (keyword: string): unknown[] =>
    parts.map((part) => part[keyword]).filter((value) => value !== undefined);
  const { oneOf, anyOf, ...merged } = Object.fromEntries(parts.flatMap((part) => Object.entries(part)));

  const fields = Map.groupBy(
    collect('properties').flatMap((properties) => Object.entries(asObject(properties))),
    ([name]) => name,
  );
  if (fields.size > 0)
    merged.properties = Object.fromEntries(
      [...fields].map(([name, entries]) => [name, toAllOf(entries.map(([, field]) => field))]),
    );
  const forbidsKnownFields = parts.some(
    (part) =>
      part.additionalProperties === false && Object.keys(asObject(part.properties)).length < fields.size,
  );
  if (forbidsKnownFields && merged.additionalProperties === false) delete merged.additionalProperties;
  if ('required' in merged) merged.required = [...new Set(collect('required').flatMap(asArray))];
  if (isJsonObject(merged.items)) merged.items = toAllOf(collect('items'));
  if ('enum' in merged) merged.enum = intersectValues(collect('enum').map(asArray));
  if ('type' in merged) merged.type = intersectValues(collect('type').map((type) => [type].flat()));

  const [choice, ...moreChoices] = [...collect('oneOf'), ...collect('anyOf')].filter(Array.isArray);
  if (choice) merged.anyOf = choice;
  if (moreChoices.length > 0) merged.allOf = moreChoices.map((branches) => ({ anyOf: branches }));
  return merged;
}
