import { selectEntries, toEntry } from '#security/audit';
import { Prisma, type Transaction } from '#platform/database';
import { AUDIT_ENTRY_EVENT, invalid, type NewWebhook, type Problem } from '#shared/contracts';

// A webhook has one audit entry among its deliveries at a time, which keeps them in order. That delivery is never
// given up, and the chain itself holds the entries that wait behind it.

const ID_PREFIX = 'audit-';

/** Of a row of `webhook_deliveries`. */
export const IS_AUDIT_DELIVERY = `event_id LIKE '${ID_PREFIX}%'`;

export const isAuditDelivery = (eventId: string): boolean => eventId.startsWith(ID_PREFIX);

/** The last entry of the tenant `w.tenant_id`. A row past the head is forged, and would move a feed beyond all real ones. */
const LAST_SEQ = `(SELECT coalesce(max(seq), 0) FROM audit_entries
  WHERE tenant_id = w.tenant_id AND seq <= (SELECT seq FROM audit_heads WHERE tenant_id = w.tenant_id))`;

/** The number of entries that are not yet queued for the webhook `w`. Null if it takes none. */
export const UNQUEUED_ENTRIES = `(CASE WHEN w.audit_seq IS NOT NULL THEN greatest(${LAST_SEQ} - w.audit_seq, 0) END)`;

/** Whether the webhook `w` is ready for its next entry. */
export const WANTS_NEXT_ENTRY = `(${UNQUEUED_ENTRIES} > 0 AND NOT EXISTS (
  SELECT FROM webhook_deliveries WHERE tenant_id = w.tenant_id AND webhook_id = w.id AND ${IS_AUDIT_DELIVERY}))`;

/** The first entry that the webhook `w` has not accepted. Null if it takes none. */
export const NEXT_SEQ = `(w.audit_seq + 1 - (
  SELECT count(*) FROM webhook_deliveries WHERE tenant_id = w.tenant_id AND webhook_id = w.id AND ${IS_AUDIT_DELIVERY}))`;

const badFromSeq = (message: string): Problem =>
  invalid('invalid_request', 'Bad webhook', [{ path: 'fromSeq', message }]);

async function findLastSeq(tx: Transaction, tenantId: string): Promise<bigint> {
  const [last] = await tx.$queryRaw<{ seq: bigint }[]>`
    SELECT ${Prisma.raw(LAST_SEQ)} AS seq FROM (SELECT ${tenantId}::uuid AS tenant_id) w`;
  return last?.seq ?? 0n;
}

/** The entry after which a new webhook's feed begins. Null if it takes none. */
export async function findFeedStart(
  tx: Transaction,
  tenantId: string,
  { types, fromSeq }: Pick<NewWebhook, 'types' | 'fromSeq'>,
): Promise<bigint | null> {
  if (!types.includes(AUDIT_ENTRY_EVENT)) {
    if (fromSeq !== undefined) throw badFromSeq(`needs the type ${AUDIT_ENTRY_EVENT}`);
    return null;
  }
  const lastSeq = await findLastSeq(tx, tenantId);
  if (fromSeq === undefined) return lastSeq;
  if (fromSeq > lastSeq + 1n) throw badFromSeq(`must be at most ${lastSeq + 1n}, the next entry`);
  return BigInt(fromSeq - 1);
}

/** Queues the next entry, once the one before it has been delivered. */
export async function queueNextEntry(tx: Transaction, tenantId: string, webhookId: string): Promise<void> {
  const [locked] = await tx.$queryRaw<{ seq: bigint | null }[]>`
    SELECT audit_seq AS seq FROM webhooks WHERE id = ${webhookId}::uuid AND disabled_at IS NULL FOR NO KEY UPDATE`;
  if (
    !locked ||
    locked.seq === null ||
    (await tx.webhookDelivery.count({ where: { webhookId, eventId: `${ID_PREFIX}${locked.seq}` } }))
  )
    return;
  const next = await tx.auditEntry.findFirst({
    select: { id: true },
    where: { tenantId, seq: { gt: locked.seq, lte: await findLastSeq(tx, tenantId) } },
    orderBy: { seq: 'asc' },
  });
  const [row] = next ? await selectEntries(tx, tenantId, [next]) : [];
  if (!row) return;
  const data = toEntry(row);
  const eventId = `${ID_PREFIX}${data.seq}`;
  const payload = JSON.stringify({
    id: eventId,
    type: AUDIT_ENTRY_EVENT,
    timestamp: data.at,
    user: null,
    data,
  });
  await tx.$executeRaw`
    INSERT INTO webhook_deliveries (tenant_id, webhook_id, event_id, payload)
    VALUES (${tenantId}::uuid, ${webhookId}::uuid, ${eventId}, ${payload})`;
  await tx.webhook.updateMany({ where: { id: webhookId }, data: { auditSeq: row.seq } });
}

export async function dropQueuedEntry(tx: Transaction, webhookId: string): Promise<void> {
  await tx.webhookDelivery.deleteMany({ where: { webhookId, eventId: { startsWith: ID_PREFIX } } });
}
