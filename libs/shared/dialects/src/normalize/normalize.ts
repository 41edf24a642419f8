import { isDeepStrictEqual } from 'node:util';
import { mapSubschemas, asObject, type JsonObject } from '#shared/contracts';
import { memoize } from '../memoize.js';
import { normalizeKeywords } from './keywords.js';
import {
  assertReachable,
  breakLoops,
  enterScope,
  findTarget,
  listIdentifiers,
  type Scopes,
} from './references.js';

const MAX_CHARS = 2_000_000;
const MAX_DEPTH = 128;
const MAX_STEPS = 10_000;
const MAX_LOOKUPS = 100_000;
/** The drafts that both generations of the MCP client accept. */
const KNOWN_DRAFTS = /^https?:\/\/json-schema\.org\/(draft-07|draft\/2019-09|draft\/2020-12)\/schema#?$/;

const escapeStep = (step: string | number): string =>
  encodeURI(String(step).replaceAll('~', '~0').replaceAll('/', '~1')).replaceAll('#', '%23');

function normalize(root: JsonObject): JsonObject {
  let chars = 0;
  const countChars = (text: string): void => {
    if ((chars += text.length) > MAX_CHARS) throw new Error(`It has over ${MAX_CHARS} characters.`);
  };
  countChars(JSON.stringify(root));
  const places = new Map<JsonObject, { node: JsonObject; path: string }>();
  const identified = new Map<string, JsonObject>();
  const referrers: { node: JsonObject; scopes: Scopes }[] = [];
  let steps = 0;
  const countStep = (): void => {
    if (++steps > MAX_STEPS) throw new Error(`It has over ${MAX_STEPS} parts.`);
  };
  let lookups = 0;
  const countLookup = (): void => {
    if (++lookups > MAX_LOOKUPS) throw new Error(`Its references take over ${MAX_LOOKUPS} lookups.`);
  };

  const visit = (schema: JsonObject, path: string, outer: Scopes, depth: number): JsonObject => {
    countStep();
    if (depth > MAX_DEPTH) throw new Error(`It is nested more than ${MAX_DEPTH} levels deep.`);
    const scopes = enterScope(outer, schema);
    const node = mapSubschemas(normalizeKeywords(schema), (part, keyword, key) =>
      visit(part, `${path}/${keyword}${key === undefined ? '' : `/${escapeStep(key)}`}`, scopes, depth + 1),
    );
    if (!places.has(schema)) places.set(schema, { node, path });
    for (const name of listIdentifiers(schema)) identified.set(name, schema);
    if ('$ref' in node) referrers.push({ node, scopes });
    return node;
  };
  const result = visit(root, '#', [root], 0);

  /** A target that is not itself a subschema, such as one under `components`, becomes a definition. */
  const placeTarget = (target: JsonObject): JsonObject | undefined => {
    if (!places.has(target)) {
      const definitions = (result.$defs = asObject(result.$defs));
      let name = `ref${places.size}`;
      while (name in definitions) name += '_';
      definitions[name] = visit(target, `#/$defs/${name}`, [root], 1);
    }
    return places.get(target)?.node;
  };
  const targets = new Map<JsonObject, JsonObject | undefined>();
  for (const { node, scopes } of referrers) {
    const target = findTarget(String(node.$ref), scopes, identified, countLookup);
    targets.set(node, target && placeTarget(target));
    if (!target) continue;
    const path = places.get(target)?.path ?? '';
    // A short anchor may stand for a long path.
    if (path !== node.$ref) countChars(path);
    node.$ref = path;
  }
  assertReachable(result, targets);
  breakLoops(targets, countStep);

  const { $schema } = root;
  const isUnchanged =
    typeof $schema === 'string' &&
    KNOWN_DRAFTS.test($schema) &&
    isDeepStrictEqual({ ...result, $schema }, root);
  return isUnchanged ? root : result;
}

/**
 * Any draft's or generator's schema as valid JSON Schema 2020-12 whose references are all paths within it.
 * Whatever is checked against a tool's schema, or shown of it, starts from this. It throws only for a reference
 * that leads nowhere, and past its limits on size.
 */
export const normalizeSchema = memoize(normalize);
