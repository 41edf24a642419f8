import { parseAuditObject } from '#shared/audit-chain';
import { timeSchema, type AuditEntry, type Checkpoint } from '#shared/contracts';
import { Prisma, type AuditCheckpoint, type AuditEntry as AuditRow } from '#platform/database';

/** The most that a cursor holds. Only a forged entry has a higher number. */
export const MAX_SEQ = 999_999_999_999_999;
/** The constraint `audit_names_fit`. Only a forged row fails it, and the indexes of sealed rows may not hold that row. */
export const IS_SEALABLE = Prisma.sql`(octet_length(actor) <= 2000 AND octet_length(action) <= 2000)`;
const NO_TIME = new Date(0).toISOString();
const MAX_UNREADABLE_CHARS = 10_000;

const readSeq = (seq: bigint | null): number => Math.max(-MAX_SEQ, Math.min(Number(seq), MAX_SEQ));
const readTime = (at: Date): string | undefined => timeSchema.safeParse(at.toJSON()).data;

/** Undefined if the row holds what Skillyard cannot have written. */
export function readEntry(row: AuditRow): AuditEntry | undefined {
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

export function toCheckpoint({ tenantId, seq, hash, at, publicKey, signature }: AuditCheckpoint): Checkpoint {
  return { tenantId, seq: readSeq(seq), hash, at: readTime(at) ?? NO_TIME, publicKey, signature };
}
