import { findActorKey, Problem, toPeopleDetails, type JsonObject } from '#shared/contracts';
import type { Transaction } from '#platform/database';
import { MAX_DETAILS_BYTES } from './rows.js';

export interface NewAuditEntry {
  tenantId: string;
  actor: string;
  /** `noun.verb`, in the past tense. */
  action: string;
  callId?: string;
  /** Kept for ever, so names and digests only: no payloads, and never a secret. */
  details?: JsonObject;
}

async function findPeople(tx: Transaction, { tenantId, actor }: NewAuditEntry): Promise<JsonObject> {
  const keyId = findActorKey(actor);
  if (!keyId) return {};
  const [found] = await tx.$queryRaw<
    { id: string; email: string | null; emailVerified: boolean; acts: boolean }[]
  >`
    SELECT p.id, p.email, p.email_verified AS "emailVerified", k.person_id IS NOT NULL AS acts
    FROM api_keys k JOIN people p ON p.tenant_id = k.tenant_id AND p.id = coalesce(k.person_id, k.maker_person_id)
    WHERE k.tenant_id = ${tenantId}::uuid AND k.id = ${keyId}::uuid`;
  return found ? toPeopleDetails({ person: found.acts ? found : null, maker: found }) : {};
}

/** Records a change in the transaction that makes it, naming the person behind the actor. The sealer chains it shortly after. */
export async function recordAudit(tx: Transaction, entry: NewAuditEntry): Promise<void> {
  const { tenantId, actor, action, callId = null } = entry;
  const details = JSON.stringify({ ...entry.details, ...(await findPeople(tx, entry)) });
  if (Buffer.byteLength(details) > MAX_DETAILS_BYTES)
    throw new Problem('too_large', 'The change is too large for its audit entry.');
  await tx.$executeRaw`
    INSERT INTO audit_entries (tenant_id, actor, action, call_id, details)
    VALUES (${tenantId}::uuid, ${actor}, ${action}, ${callId}::uuid, ${details})`;
}
