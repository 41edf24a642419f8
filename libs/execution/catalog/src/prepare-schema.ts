import {
  asArray,
  KIB,
  listSubschemas,
  mapSubschemas,
  asObject,
  resolveRef,
  type JsonObject,
} from '#shared/contracts';

/** The keyword, put on every subschema, that counts a check's steps. */
export const STEP_COST_KEYWORD = 'skillyard:meter';

/** The steps that a subschema takes for each member of its value, not counting those of its own subschemas. */
export interface StepCost {
  steps: number;
  countsCharacters: boolean;
  comparesItems: boolean;
  readsWhole: boolean;
}

const UNCHECKED = [
  '$schema',
  '$defs',
  'definitions',
  'title',
  'description',
  'default',
  'examples',
  'format',
];
const OPEN_ENDED = ['additionalProperties', 'patternProperties', 'allOf', 'anyOf', 'oneOf', 'if', '$ref'];

function estimateStepCost(node: JsonObject): StepCost {
  const lists = JSON.stringify([node.const, node.required, node.dependentRequired]);
  return {
    // Ajv copies its list of errors after each reference that fails.
    steps: (node.$ref ? 8 : 1) + lists.length / 200 + listSubschemas(node).length / 20,
    countsCharacters: 'minLength' in node || 'maxLength' in node,
    comparesItems: node.uniqueItems === true,
    readsWhole: asArray(node.enum).some((item) => typeof item === 'object' && item !== null),
  };
}

/** Ajv writes a check for each name in `dependentRequired`, and repeats the name's whole list in it. */
function countDependencyParts({ dependentRequired }: JsonObject): number {
  return Object.entries(asObject(dependentRequired)).reduce(
    (sum, entry) => sum + asArray(entry[1]).length * Math.ceil(JSON.stringify(entry).length / KIB),
    0,
  );
}

/** Arguments are always an object. Unknown names are refused unless the schema allows additional properties. */
function asArguments(root: JsonObject): JsonObject {
  const isClosed = 'properties' in root && !OPEN_ENDED.some((keyword) => keyword in root);
  if (!isClosed) return { ...root, type: 'object' };
  const required = Object.fromEntries(asArray(root.required).map((name) => [String(name), {}]));
  const properties = { ...required, ...asObject(root.properties) };
  return { ...root, type: 'object', properties, additionalProperties: false };
}

/** Generators write `oneOf` for choices that overlap. Only a choice between required names is taken strictly. */
function loosenChoices({ oneOf, ...node }: JsonObject): JsonObject {
  if (!oneOf) return node;
  const isStrict = asArray(oneOf).every((choice) => Object.keys(asObject(choice)).join() === 'required');
  if (isStrict) return { ...node, oneOf };
  return node.anyOf
    ? { ...node, allOf: [...asArray(node.allOf), { anyOf: oneOf }] }
    : { ...node, anyOf: oneOf };
}

function withoutClosure({ additionalProperties, ...node }: JsonObject): JsonObject {
  return additionalProperties ? { ...node, additionalProperties } : node;
}

function combinesProperties(node: JsonObject, root: JsonObject): boolean {
  const parts = asArray(node.allOf)
    .map(asObject)
    .map((part) => (typeof part.$ref === 'string' ? resolveRef(root, part.$ref) : part));
  return parts.filter((part) => part.properties ?? part.allOf).length + (node.properties ? 1 : 0) > 1;
}

/** A normalized schema as it is given to the validator, or undefined if it has over `maxParts` subschemas. */
export function prepareForChecking(
  root: JsonObject,
  { isArguments, maxParts }: { isArguments: boolean; maxParts: number },
): JsonObject | undefined {
  const definitions = new Map<string, { name: number; ref: string; isPart: boolean }>();
  let parts = 0;
  // Parts of an `allOf` that each refuse the others' properties would refuse every value, so they are opened.
  const prepare = (given: JsonObject, isPart: boolean): JsonObject => {
    parts += 1 + countDependencyParts(given);
    if (parts > maxParts) return {};
    const isCombined = isPart || combinesProperties(given, root);
    const entries = Object.entries(loosenChoices(isCombined ? withoutClosure(given) : given));
    const own = Object.fromEntries(entries.filter(([keyword]) => !UNCHECKED.includes(keyword)));
    const node = mapSubschemas(own, (part, keyword) => prepare(part, isCombined && keyword === 'allOf'));
    if (typeof own.$ref === 'string') {
      const key = `${String(isPart)}${own.$ref}`;
      const definition = definitions.get(key) ?? { name: definitions.size, ref: own.$ref, isPart };
      definitions.set(key, definition);
      node.$ref = `#/$defs/${definition.name}`;
    }
    return { ...node, [STEP_COST_KEYWORD]: estimateStepCost(own) };
  };
  const schema = prepare(isArguments ? asArguments(root) : root, false);
  const $defs: JsonObject = {};
  for (const { name, ref, isPart } of definitions.values())
    $defs[name] = prepare(resolveRef(root, ref), isPart);
  return parts > maxParts ? undefined : { ...schema, $defs };
}
