import {
  findActorKey,
  keyEnded,
  Problem,
  toPeopleDetails,
  type AuditAction,
  type JsonObject,
} from '#shared/contracts';
import type { Transaction } from '#platform/database';
import { MAX_DETAILS_BYTES } from './rows.js';

export interface NewAuditEntry {
  tenantId: string;
  actor: string;
  /** `noun.verb`, in the past tense. */
  action: AuditAction;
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

/** These grant nothing. A call must also stop when its client is cut off for an ended key. */
const ALLOWED_FOR_ENDED_KEYS: readonly AuditAction[] = [
  'call.refused',
  'file.refused',
  'call.cancel_requested',
];

/** A key that this transaction wrote passes, since a key may end itself. */
async function assertKeyWorks(tx: Transaction, { tenantId, actor, action }: NewAuditEntry): Promise<void> {
  const keyId = findActorKey(actor);
  if (!keyId || ALLOWED_FOR_ENDED_KEYS.includes(action)) return;
  const count = await tx.$executeRaw`
    SELECT FROM api_keys WHERE tenant_id = ${tenantId}::uuid AND id = ${keyId}::uuid
      AND (revoked_at IS NULL AND (expires_at IS NULL OR expires_at > clock_timestamp())
        OR xmin = pg_current_xact_id()::xid)`;
  if (count === 0) throw keyEnded();
}

/**
 * Records a change in the transaction that makes it, naming the person behind the actor. The sealer chains it shortly
 * after. Refuses the change if the actor's key has ended since its request began, so call it after any long wait.
 */
export async function recordAudit(tx: Transaction, entry: NewAuditEntry): Promise<void> {
  const { tenantId, actor, action, callId = null } = entry;
  await assertKeyWorks(tx, entry);
  const details = JSON.stringify({ ...entry.details, ...(await findPeople(tx, entry)) });
  if (Buffer.byteLength(details) > MAX_DETAILS_BYTES)
    throw new Problem('too_large', 'The change is too large for its audit entry.');
  await tx.$executeRaw`
    INSERT INTO audit_entries (tenant_id, actor, action, call_id, details)
    VALUES (${tenantId}::uuid, ${actor}, ${action}, ${callId}::uuid, ${details})`;
}
