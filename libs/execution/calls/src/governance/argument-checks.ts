import type { CatalogTool } from '#execution/catalog';
import { asObject, isMisspelling, unknownNameWarning, type JsonObject } from '#shared/contracts';

const MAX_COMPARED_NAMES = 10_000;

const isOpen = (schema: JsonObject): boolean => Boolean(schema.additionalProperties) || !schema.properties;

const hasField = ({ properties }: JsonObject, name: string): boolean =>
  Object.hasOwn(asObject(properties), name);

/** Names to suggest in place of an unknown one. Each schema is a step. */
function* listFieldNames(schemas: JsonObject[]): Generator<undefined, string[]> {
  const names = new Set<string>();
  for (const { properties } of schemas) {
    for (const name of Object.keys(asObject(properties)))
      if (names.add(name).size === MAX_COMPARED_NAMES) return [...names];
    yield undefined;
  }
  return [...names];
}

const findFieldSchemas = (parents: JsonObject[], name: string): JsonObject[] =>
  parents
    .filter((parent) => hasField(parent, name))
    .map(({ properties }) => asObject(asObject(properties)[name]));

/** Follows a path of names through the tools' schemas, and warns of the first that none of them declares. */
export function* checkArgumentPath(
  where: string,
  names: string[],
  tools: CatalogTool[],
  owner: string,
): Generator<undefined, string | undefined> {
  let schemas = tools.map(({ inputSchema }) => inputSchema);
  let mayBeUndeclared = false;
  for (const name of names) {
    if (/^(\*|\d+)$/.test(name)) return undefined;
    mayBeUndeclared ||= schemas.some(isOpen);
    const parents = schemas;
    schemas = findFieldSchemas(parents, name);
    yield undefined;
    if (schemas.length > 0) continue;
    const declared = yield* listFieldNames(parents);
    if (mayBeUndeclared && !declared.some((field) => isMisspelling(name, field))) return undefined;
    return unknownNameWarning(where, name, `argument of ${owner}`, declared);
  }
  return undefined;
}

/** An argument's schemas. Undefined if no tool declares it, or one takes it undeclared. */
function findArgumentSchemas(name: string, tools: CatalogTool[]): JsonObject[] | undefined {
  const inputs = tools.map(({ inputSchema }) => inputSchema);
  const schemas = findFieldSchemas(inputs, name);
  const mayBeUndeclared = inputs.some((input) => isOpen(input) && !hasField(input, name));
  return schemas.length === 0 || mayBeUndeclared ? undefined : schemas;
}

export const isTextArgument = (name: string, tools: CatalogTool[]): boolean =>
  findArgumentSchemas(name, tools)?.every(({ type }) => type === 'string') ?? false;

/** The only texts that an argument can hold. Undefined if it can hold any, or no tool declares it. */
export function listArgumentTexts(name: string, tools: CatalogTool[]): string[] | undefined {
  const schemas = findArgumentSchemas(name, tools);
  if (!schemas) return undefined;
  const texts: string[] = [];
  for (const { type = 'string', enum: values } of schemas) {
    if (![type].flat().includes('string')) continue;
    if (!Array.isArray(values) || texts.length + values.length > MAX_COMPARED_NAMES) return undefined;
    texts.push(...values.filter((value) => typeof value === 'string'));
  }
  return texts;
}
