import {
  auditLineSchema,
  isDeeperThan,
  isJsonObject,
  type AuditLine,
  type JsonObject,
} from '#shared/contracts';

/** Far above anything that Skillyard records, and far below what would overflow the stack. */
const MAX_DEPTH = 100;

function countKeys(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  const own = Array.isArray(value) ? 0 : Object.keys(value).length;
  return Object.values(value).reduce((sum: number, item) => sum + countKeys(item), own);
}

/** In valid JSON, each colon outside a string follows a key. */
const countWrittenKeys = (json: string): number =>
  json
    .replace(/\\./g, '')
    .replace(/"[^"]*"/g, '')
    .split(':').length - 1;

/**
 * Undefined unless the text is an object that every reader sees alike. Of a key that is written twice,
 * the hash would cover only the last value, and a person would read the first.
 */
export function parseAuditObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    if (!isJsonObject(value) || isDeeperThan(MAX_DEPTH, value)) return undefined;
    return countKeys(value) === countWrittenKeys(text) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Parses an export's lines. A line that is not a record yields null. */
export async function* parseAuditLines(
  lines: AsyncIterable<string> | Iterable<string>,
): AsyncGenerator<AuditLine | null> {
  for await (const line of lines) {
    const text = line.trim();
    if (!text) continue;
    const record = parseAuditObject(text);
    const isRecord =
      record && !Object.hasOwn(record, '__proto__') && auditLineSchema.safeParse(record).success;
    // Not the schema's copy, which leaves out a key named `__proto__`.
    yield isRecord ? (record as AuditLine) : null;
  }
}
