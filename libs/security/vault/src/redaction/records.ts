import { isJsonObject, KIB, REDACTED, type JsonObject } from '#shared/contracts';
import { withSearch, type MaskText, type Search } from './text-masker.js';

// A record is JSON that Skillyard stores: its own fields, some of which hold a caller's or a tool's JSON. Masking
// keeps the names, numbers and labels of its own fields, so that a record still fits its schema whatever is masked.

/** The fields in which everything comes from outside. `paths` start at `args` and `data`. */
const PAYLOADS = new Set(['args', 'data', 'headers', 'messages', '_meta']);
/** The fields that hold ids, times and fixed words, and the tools that a run offered. */
const LABELS = new Set(
  'id keyId artifactId url at status code level type sender contentType mimeType tools'.split(' '),
);

/** Shorter values would match ordinary text by chance. */
const MIN_VALUE_CHARS = 4;

const MAX_VALUE_CHARS = 64 * KIB;

/** The values that were found at `paths`, or null if they are too many to search for. */
export type FoundValues = string[] | null;

/** Stops reading once the values are too many. */
export function collectValues(values: Iterable<string>): FoundValues {
  const distinct = new Set<string>();
  let chars = 0;
  for (const value of values) {
    if (!distinct.has(value) && (chars += value.length) > MAX_VALUE_CHARS) return null;
    distinct.add(value);
  }
  return [...distinct];
}

type Path = string[];

/** Where an agent's step repeats the arguments of its calls: in the model's reply. */
const ARGS_IN_MESSAGES = ['messages', '*', 'content', '*', 'input'];

function parsePaths(sources: string[] = []): Path[] {
  return sources.flatMap((source) => {
    const path = source.replace(/^\$\./, '').replaceAll(']', '').split(/[.[]/);
    const isRooted = path.length > 1 && (path[0] === 'args' || path[0] === 'data');
    return isRooted ? [path] : ['args', 'data'].map((root) => [root, ...path]);
  });
}

function stepIntoKey(paths: Path[], key: string): Path[] {
  return paths.filter(([first]) => first === '*' || first === key).map((path) => path.slice(1));
}

const isReached = (paths: Path[]): boolean => paths.some(({ length }) => length === 0);

/** Not `Object.entries`, which no deadline can stop. */
function listKeys(value: unknown): Iterable<string | number> {
  if (Array.isArray(value)) return value.keys();
  return isJsonObject(value) ? Object.keys(value) : [];
}

function* findValues(value: unknown, paths: Path[]): Generator<string> {
  if (paths.length === 0) return;
  const isInside = isReached(paths);
  if (isInside && (typeof value === 'string' || typeof value === 'number')) yield String(value);
  for (const key of listKeys(value))
    yield* findValues((value as JsonObject)[key], isInside ? paths : stepIntoKey(paths, String(key)));
}

/** The values at the paths of a call's `args` and `data` that are to be masked in other places too. */
export function listValues(payloads: { args?: unknown; data?: unknown }, sources?: string[]): FoundValues {
  return collectValues(
    findValues(payloads, parsePaths(sources)).filter(
      (value) => value.trim().length >= MIN_VALUE_CHARS && value !== REDACTED,
    ),
  );
}

/** `listValues` as a job. The caller sets the deadline. */
export function listCallValues({
  paths,
  ...payloads
}: {
  args?: unknown;
  data?: unknown;
  paths?: string[];
}): FoundValues {
  return listValues(payloads, paths);
}

function maskPayload(value: unknown, paths: Path[], maskText: MaskText): unknown {
  if (isReached(paths)) return REDACTED;
  if (typeof value === 'string') return maskText(value);
  if (typeof value === 'number') return maskText(String(value)) === String(value) ? value : REDACTED;
  if (Array.isArray(value))
    return value.map((item, index) => maskPayload(item, stepIntoKey(paths, String(index)), maskText));
  if (!isJsonObject(value)) return value;
  const entries = new Map<string, unknown>();
  for (const [key, item] of Object.entries(value)) {
    const name = maskText(key);
    // Two keys may be masked alike.
    entries.set(
      entries.has(name) ? `${name} ${entries.size}` : name,
      maskPayload(item, stepIntoKey(paths, key), maskText),
    );
  }
  return Object.fromEntries(entries);
}

function mapRecord(
  value: unknown,
  maskText: MaskText,
  mask: (payload: unknown, key: string) => unknown,
): unknown {
  if (typeof value === 'string') return maskText(value);
  if (Array.isArray(value)) return value.map((item) => mapRecord(item, maskText, mask));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      if (LABELS.has(key)) return [key, item];
      return [key, PAYLOADS.has(key) ? mask(item, key) : mapRecord(item, maskText, mask)];
    }),
  );
}

/** The caller sets the deadline. */
export function maskRecord({ record, ...search }: Search & { record: JsonObject }): JsonObject {
  const paths = parsePaths(search.rules.paths).flatMap((path) =>
    path[0] === 'args' ? [path, [...ARGS_IN_MESSAGES, ...path.slice(1)]] : [path],
  );
  return withSearch(search, (maskText) =>
    mapRecord(record, maskText, (payload, key) => maskPayload(payload, stepIntoKey(paths, key), maskText)),
  ) as JsonObject;
}

/** Masks all text and empties all payloads, for a record that is too costly to search. */
export function blankRecord(record: JsonObject): JsonObject {
  const empty = (payload: unknown): unknown => {
    if (Array.isArray(payload)) return [];
    return isJsonObject(payload) ? {} : null;
  };
  return mapRecord(record, (text) => text && REDACTED, empty) as JsonObject;
}
