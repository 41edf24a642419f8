import {
  isJsonObject,
  listSubschemas,
  asObject,
  followRefPath,
  parseRefPath,
  type JsonObject,
} from '#shared/contracts';

/** The schemas that a reference may be relative to, the likeliest first. */
export type Scopes = JsonObject[];

/** Subschemas under these keywords describe the same value as their parent. */
const SAME_VALUE = ['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else', 'dependentSchemas'];
const DEFINITIONS = ['$defs', 'definitions'];

const isResource = ({ $id }: JsonObject): boolean => typeof $id === 'string' && !$id.startsWith('#');

/** Generators also nest a whole schema, definitions included, without giving it an `$id`. */
export function enterScope(scopes: Scopes, schema: JsonObject): Scopes {
  if (isResource(schema)) return [schema, ...scopes];
  return DEFINITIONS.some((keyword) => keyword in schema) ? [...scopes, schema] : scopes;
}

/** The names by which a reference may point at this schema. */
export function listIdentifiers({ $id, id, $anchor, $dynamicAnchor }: JsonObject): string[] {
  const isText = (name: unknown): name is string => typeof name === 'string';
  return [
    ...[$id, id].filter(isText).map((name) => name.replace(/#$/, '')),
    ...[$anchor, $dynamicAnchor].filter(isText).map((name) => `#${name}`),
  ];
}

function tryParsePath(fragment: string): string[] | undefined {
  try {
    return parseRefPath(fragment);
  } catch {
    return undefined;
  }
}

/** Generators move definitions between `components`, `definitions` and `$defs`, and leave the references. */
function findDefinition(scope: JsonObject, name: string): JsonObject | undefined {
  return DEFINITIONS.map((keyword) => asObject(scope[keyword]))
    .filter((definitions) => Object.hasOwn(definitions, name))
    .map((definitions) => definitions[name])
    .find(isJsonObject);
}

/** What a reference points at. Undefined if it leads nowhere; another document is not fetched, and allows anything. */
export function findTarget(
  ref: string,
  scopes: Scopes,
  identified: Map<string, JsonObject>,
  countLookup: () => void,
): JsonObject | undefined {
  const [document = '', ...rest] = ref.split('#');
  const fragment = `#${rest.join('#')}`;
  const bases = document ? [identified.get(document) ?? []].flat() : scopes;
  const search = (
    places: Scopes,
    look: (scope: JsonObject) => JsonObject | undefined,
  ): JsonObject | undefined => {
    for (const scope of places) {
      countLookup();
      const target = look(scope);
      if (target) return target;
    }
    return undefined;
  };
  const path = tryParsePath(fragment);
  const name = ref.slice(ref.lastIndexOf('/') + 1);
  return (
    (path && search(bases, (scope) => followRefPath(scope, path))) ??
    identified.get(fragment) ??
    search(scopes, (scope) => findDefinition(scope, name)) ??
    (document ? {} : undefined)
  );
}

/** Throws for a reference that leads nowhere, unless it is in a definition that nothing uses. */
export function assertReachable(root: JsonObject, targets: Map<JsonObject, JsonObject | undefined>): void {
  const reached = new Set([root]);
  for (const node of reached) {
    const target = targets.get(node);
    if (target) reached.add(target);
    else if (targets.has(node)) throw new Error(`The reference ${String(node.$ref)} leads nowhere.`);
    for (const [part, keyword] of listSubschemas(node)) if (!DEFINITIONS.includes(keyword)) reached.add(part);
  }
}

/**
 * Drops each reference that closes a loop on one value, which no validator could finish checking.
 * A parent that lists its children in `oneOf`, while they name it in `allOf`, is the usual case.
 */
export function breakLoops(targets: Map<JsonObject, JsonObject | undefined>, countStep: () => void): void {
  const [open, done] = [new Set<JsonObject>(), new Set<JsonObject>()];
  const leadsBack = (node: JsonObject): boolean => {
    countStep();
    if (open.has(node) || done.has(node)) return open.has(node);
    open.add(node);
    const target = targets.get(node);
    if (!target || leadsBack(target)) delete node.$ref;
    const isInLoop = listSubschemas(node).some(
      ([part, keyword]) => SAME_VALUE.includes(keyword) && leadsBack(part),
    );
    open.delete(node);
    if (!isInLoop) done.add(node);
    return isInLoop;
  };
  for (const node of targets.keys()) leadsBack(node);
}
