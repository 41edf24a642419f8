// For JSON that Skillyard made itself and that is too large for one step, however its bulk is nested.
import { isLargerThan, KIB, measureMemory } from '#shared/contracts';
import { runPaced } from './event-loop.js';
import { forEachPaced } from './map-paced.js';

const PART_CHARS = 64 * KIB;

/** An array or object whose closing bracket has not been reached. */
interface OpenValue {
  start: number;
  /** Where its members that are not parsed yet begin. */
  unparsed: number;
  /** Where its current member begins, with the key if it has one. */
  member: number;
  /** Absent while it is small enough to be parsed as part of its parent. */
  parsed?: object;
}

function addMembers(target: object, members: object): void {
  if (Array.isArray(target)) for (const item of members as unknown[]) target.push(item);
  // Assigning would lose a key named `__proto__`.
  else Object.defineProperties(target, Object.getOwnPropertyDescriptors(members));
}

function* parseInParts(json: string): Generator<{ value: unknown } | undefined, void, void> {
  const parseUpTo = (open: OpenValue, end: number): object => {
    const text = json.slice(open.unparsed, end);
    const members = JSON.parse(json[open.start] === '[' ? `[${text}]` : `{${text}}`) as object;
    if (open.parsed) addMembers(open.parsed, members);
    open.unparsed = end + 1;
    return (open.parsed ??= members);
  };
  const stack: OpenValue[] = [];
  for (let at = 0; at < json.length; at++) {
    const mark = json[at];
    if (mark === '"') {
      for (at++; at < json.length && json[at] !== '"'; at++) if (json[at] === '\\') at++;
    } else if (mark === '[' || mark === '{') stack.push({ start: at, unparsed: at + 1, member: at + 1 });
    else if (mark === ',') {
      const open = stack.at(-1) as OpenValue;
      open.member = at + 1;
      if (open.unparsed > at) open.unparsed = at + 1;
      else if (at - open.unparsed > PART_CHARS) yield void parseUpTo(open, at);
    } else if (mark === ']' || mark === '}') {
      const open = stack.pop() as OpenValue;
      if (!open.parsed && at - open.start <= PART_CHARS) continue;
      const value = parseUpTo(open, at);
      const parent = stack.at(-1);
      if (!parent) return yield { value };
      const target = parseUpTo(parent, parent.member - 1);
      const readKey = (): string =>
        JSON.parse(json.slice(parent.member, json.lastIndexOf(':', open.start))) as string;
      addMembers(target, Array.isArray(target) ? [value] : { [readKey()]: value });
      // Past the end, until the next comma shows where the next member begins.
      parent.unparsed = json.length;
      yield undefined;
    }
  }
  yield { value: JSON.parse(json) };
}

/** `JSON.parse` in short steps, for text that is known to be JSON. */
export async function parseJsonPaced(tenantId: string, json: string): Promise<unknown> {
  if (json.length <= PART_CHARS) return runPaced(tenantId, (): unknown => JSON.parse(json));
  let value: unknown;
  await forEachPaced(tenantId, parseInParts(json), (end) => {
    value = end?.value;
    return true;
  });
  return value;
}

/** A JSON value as its small parts, and the text that stands between them. */
function* splitValue(value: unknown): Generator<string | { part: unknown }, void, void> {
  if (typeof value !== 'object' || value === null || !isLargerThan(value, PART_CHARS))
    return yield { part: value };
  const isArray = Array.isArray(value);
  yield isArray ? '[' : '{';
  let comma = '';
  for (const key of isArray ? value.keys() : Object.keys(value)) {
    const member = (value as Record<string, unknown>)[key];
    if (member === undefined && !isArray) continue;
    yield isArray ? comma : `${comma}${JSON.stringify(key)}:`;
    yield* splitValue(member ?? null);
    comma = ',';
  }
  yield isArray ? ']' : '}';
}

/** `JSON.stringify` in short steps. */
export async function stringifyPaced(tenantId: string, value: object): Promise<string> {
  const chunks: string[] = [];
  let pieces: string[] = [];
  await forEachPaced(tenantId, splitValue(value), (piece) => {
    if (pieces.push(typeof piece === 'string' ? piece : JSON.stringify(piece.part)) < 1000) return true;
    chunks.push(pieces.join(''));
    pieces = [];
    return true;
  });
  return runPaced(tenantId, () => [...chunks, ...pieces].join(''));
}

/** About `measureMemory`, in short steps. */
export async function measureMemoryPaced(tenantId: string, value: object): Promise<number> {
  let bytes = 0;
  await forEachPaced(tenantId, splitValue(value), (piece) => {
    bytes += typeof piece === 'string' ? piece.length : measureMemory([piece.part]);
    return true;
  });
  return bytes;
}
