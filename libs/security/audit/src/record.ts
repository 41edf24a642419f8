import type { JsonObject } from '#shared/contracts';
import type { Transaction } from '#platform/database';

export interface NewAuditEntry {
  tenantId: string;
  actor: string;
  /** `noun.verb`, in the past tense. */
  action: string;
  callId?: string;
  /** Kept for ever, so names and digests only: no payloads, and never a secret. */
  details?: JsonObject;
}

/** Records a change in the transaction that makes it. The sealer chains the entry shortly after. */
export async function recordAudit(tx: Transaction, entry: NewAuditEntry): Promise<void> {
  const { tenantId, actor, action, callId = null, details = {} } = entry;
  await tx.$executeRaw`
    INSERT INTO audit_entries (tenant_id, actor, action, call_id, details)
    VALUES (${tenantId}::uuid, ${actor}, ${action}, ${callId}::uuid, ${JSON.stringify(details)})`;
}
