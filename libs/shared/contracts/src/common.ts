import { z } from 'zod';

export const KIB = 1024;
export const MIB = 1024 * KIB;
export const GIB = 1024 * MIB;

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

export type JsonObject = Record<string, unknown>;
export const jsonObjectSchema = z.record(z.string(), z.unknown());

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((item) => isDeeperThan(depth - 1, item));
}

const TYPE_TESTS = new Map<string, (value: unknown) => boolean>([
  ['string', (value) => typeof value === 'string'],
  ['integer', Number.isSafeInteger],
  ['number', Number.isFinite],
  ['boolean', (value) => typeof value === 'boolean'],
  ['array', Array.isArray],
  ['object', isJsonObject],
]);

/** Whether a value is of a JSON Schema type other than null. */
export function isOfType(type: string, value: unknown): boolean {
  return TYPE_TESTS.get(type)?.(value) ?? false;
}

/** A short, one-line name. Postgres can store and compare any such text. */
export const labelSchema = z
  .string()
  .min(1)
  .max(200)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must not hold control characters');

/** Text as a Postgres column can hold it. */
export const toStorableText = (text: string): string => text.toWellFormed().replaceAll('\0', '');

export const idSchema = z.guid();

/** Whether a moment has a year of four digits in UTC, as Postgres and ISO 8601 readers all take. */
export const isInDateRange = (ms: number): boolean =>
  ms >= Date.parse('0001-01-01T00:00:00Z') && ms <= Date.parse('9999-12-31T23:59:59.999Z');

export const timeSchema = z.iso
  .datetime({ offset: true, abort: true })
  .refine((text) => isInDateRange(Date.parse(text)), 'must be in the years 0001 to 9999, in UTC');

/** The most hosts in a list that is gathered from skills. Each request is matched against all of them. */
export const MAX_GATHERED_HOSTS = 1000;

/** A name, `*.domain`, an address or a range, each with an optional port. */
export const hostPatternSchema = z
  .string()
  .max(260)
  .regex(
    /^(\*|(\*\.)?[\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$|^[\da-f:.]+(\/\d{1,3})?$/i,
    'must be a host, host:port, *.domain or address range, with no scheme or path',
  );

/** `host:port`, where the host is a name, `*.domain`, `*` or an address. */
export const tcpAddressSchema = z
  .string()
  .max(260)
  .regex(
    /^(\*|(\*\.)?[\w.-]+|\[[\da-fA-F:.]+\]):[1-9]\d{0,4}$/,
    'must be host:port, such as db.example.com:5432, with no scheme or path',
  )
  .refine((text) => !(Number(text.split(':').at(-1)) > 65_535), 'must have a port from 1 to 65535');

export const pageQuerySchema = z.strictObject({
  cursor: labelSchema.optional().describe('The `nextCursor` of the page before.'),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
});
export type PageQuery = z.infer<typeof pageQuerySchema>;

/** For a list that is held in memory, where a cursor is a position. */
export const offsetQuerySchema = pageQuerySchema.extend({
  cursor: z
    .string()
    .regex(/^\d{1,9}$/)
    .optional(),
});

/** A page of large items ends once it holds more than this. */
export const MAX_PAGE_BYTES = 2 * MIB;

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export function pageSchema<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

/** Makes a page of rows that were fetched with one more than `limit`. */
export function toPage<Item>(rows: Item[], limit: number, getCursor: (last: Item) => string): Page<Item> {
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, nextCursor: rows.length > limit && last !== undefined ? getCursor(last) : null };
}

export function paginate<Item>(all: Item[], { cursor, limit }: PageQuery): Page<Item> {
  const start = Number(cursor ?? 0);
  const end = start + limit;
  return { items: all.slice(start, end), nextCursor: end < all.length ? String(end) : null };
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
