import type { AuditEntry, Checkpoint, JsonObject } from '#contracts';
import type { AuditCheckpoint, AuditEntry as AuditRow } from '#database';

export function entryOf({ tenantId, seq, at, actor, action, callId, details, hash }: AuditRow): AuditEntry {
  return {
    tenantId,
    seq: Number(seq),
    at: at.toISOString(),
    actor,
    action,
    callId: callId ?? undefined,
    details: JSON.parse(details) as JsonObject,
    hash: hash ?? '',
  };
}

export function checkpointOf({ tenantId, seq, hash, at, publicKey, signature }: AuditCheckpoint): Checkpoint {
  return { tenantId, seq: Number(seq), hash, at: at.toISOString(), publicKey, signature };
}
