import { parseAuditObject } from '#shared/audit-chain';
import { MIB, timeSchema, type AuditEntry, type Checkpoint } from '#shared/contracts';
import {
  limitBytes,
  Prisma,
  type AuditCheckpoint,
  type AuditEntry as StoredEntry,
  type Transaction,
} from '#platform/database';

/** The most that a cursor holds. Only a forged entry has a higher number. */
export const MAX_SEQ = 999_999_999_999_999;
/** The constraint `audit_names_fit`. Only a forged row fails it, and the indexes of sealed rows may not hold that row. */
export const IS_SEALABLE = Prisma.sql`(octet_length(actor) <= 2000 AND octet_length(action) <= 2000)`;
/** Far above a whole policy, which is the most that an entry holds. */
export const MAX_DETAILS_BYTES = 32 * MIB;
const NO_TIME = new Date(0).toISOString();
const MAX_UNREADABLE_CHARS = 10_000;
/** Longer than any hash, key or signature, so one that is cut matches nothing. */
const MAX_HASH_CHARS = 200;

/** `at` is in milliseconds, as text, since a forged time may be endless. */
type Selected<Row> = Omit<Row, 'at'> & { at: string };
type AuditRow = Selected<StoredEntry> & { isCut: boolean };

const AT = Prisma.sql`(extract(epoch FROM at) * 1000)::text AS at`;

/** A forged column can hold a gigabyte, which would end the process that read it. */
export const selectStart = (column: string, chars = MAX_HASH_CHARS): Prisma.Sql =>
  Prisma.raw(`substr(${column}, 1, ${chars}) AS ${column}`);

const readSeq = (seq: bigint | null): number => Math.max(-MAX_SEQ, Math.min(Number(seq), MAX_SEQ));
const readTime = (at: string): string | undefined => timeSchema.safeParse(new Date(Number(at)).toJSON()).data;

/** How many of these entries, in this order, make a page. An entry may hold a whole policy. */
export async function countFitting(
  tx: Transaction,
  tenantId: string,
  ids: { id: bigint }[],
): Promise<number> {
  const given = `SELECT details, place FROM unnest($2::bigint[]) WITH ORDINALITY AS given (id, place)
    JOIN audit_entries USING (id) WHERE tenant_id = $1::uuid`;
  const [page] = await tx.$queryRawUnsafe<{ count: number }[]>(
    `SELECT count(*)::int FROM (${limitBytes(given, 'details', 'place')}) page`,
    tenantId,
    ids.map(({ id }) => id),
  );
  return page?.count ?? 0;
}

/** These entries, in this order. Of a row that is longer than Skillyard writes, only the start is read. */
export function selectEntries(tx: Transaction, tenantId: string, ids: { id: bigint }[]): Promise<AuditRow[]> {
  const fits = Prisma.sql`(octet_length(details) <= ${MAX_DETAILS_BYTES} AND ${IS_SEALABLE})`;
  return tx.$queryRaw`
    SELECT tenant_id AS "tenantId", id, seq, call_id AS "callId", ${AT}, ${selectStart('hash')},
      ${selectStart('actor', MAX_UNREADABLE_CHARS)}, ${selectStart('action', MAX_UNREADABLE_CHARS)},
      CASE WHEN ${fits} THEN details ELSE substr(details, 1, ${MAX_UNREADABLE_CHARS}::int) END AS details,
      NOT ${fits} AS "isCut"
    FROM unnest(${ids.map(({ id }) => id)}::bigint[]) WITH ORDINALITY AS given (id, place)
    JOIN audit_entries USING (id) WHERE tenant_id = ${tenantId}::uuid ORDER BY place`;
}

/** As many of these entries as make a page. */
export async function selectFitting(
  tx: Transaction,
  tenantId: string,
  ids: { id: bigint }[],
): Promise<AuditRow[]> {
  return selectEntries(tx, tenantId, ids.slice(0, await countFitting(tx, tenantId, ids)));
}

/** The checkpoints at these entries. */
export async function selectCheckpoints(
  tx: Transaction,
  tenantId: string,
  seqs: (bigint | null)[],
): Promise<Checkpoint[]> {
  const rows = await tx.$queryRaw<Selected<Omit<AuditCheckpoint, 'publicKey'> & { public_key: string }>[]>`
    SELECT seq, ${AT}, ${selectStart('hash')}, ${selectStart('public_key')}, ${selectStart('signature')}
    FROM audit_checkpoints WHERE tenant_id = ${tenantId}::uuid AND seq = ANY (${seqs}::bigint[])`;
  return rows.map(({ seq, hash, at, public_key: publicKey, signature }) => ({
    tenantId,
    seq: readSeq(seq),
    hash,
    at: readTime(at) ?? NO_TIME,
    publicKey,
    signature,
  }));
}

/** Undefined if the row holds what Skillyard cannot have written. */
export function readEntry(row: AuditRow): AuditEntry | undefined {
  if (row.isCut) return undefined;
  const [at, details] = [readTime(row.at), parseAuditObject(row.details)];
  return at && details ? { ...toBaseEntry(row), at, details } : undefined;
}

/** An unreadable row is shown with its stored text as `details.unreadable`, and so does not match its hash. */
export function toEntry(row: AuditRow): AuditEntry {
  const details = { unreadable: row.details.slice(0, MAX_UNREADABLE_CHARS) };
  return readEntry(row) ?? { ...toBaseEntry(row), at: readTime(row.at) ?? NO_TIME, details };
}

function toBaseEntry({ tenantId, seq, actor, action, callId, hash }: AuditRow): AuditEntry {
  return {
    tenantId,
    seq: readSeq(seq),
    at: NO_TIME,
    actor,
    action,
    callId: callId ?? undefined,
    details: {},
    hash: hash ?? '',
  };
}
