-- The entry that a feed was told to start at, so that a tenant file can tell a new start from the same one.
ALTER TABLE webhooks ADD from_seq bigint;

-- An existing feed's start is in the audit entry of its creation.
SET LOCAL ROLE skillyard_system;
UPDATE webhooks w SET from_seq = (
  SELECT substring(details FROM '"fromSeq":(\d{1,15})')::bigint FROM audit_entries
  WHERE tenant_id = w.tenant_id AND seq IS NOT NULL AND action = 'webhook.created' AND strpos(details, w.id::text) > 0
  LIMIT 1)
WHERE audit_seq IS NOT NULL;
RESET ROLE;
