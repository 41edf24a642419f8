// Each statement takes a JSON array of rows and writes them, with their audit entries and events, in one
// commit. The `ANY` conditions repeat the join so that the planner always has the primary key to hand.

/** Whether the key of the call `c` may still act. Without `IS TRUE`, Postgres may read the calls again for each key. */
export const KEY_IS_LIVE = `EXISTS (
  SELECT FROM api_keys k WHERE k.tenant_id = c.tenant_id AND k.id = c.key_id
    AND k.revoked_at IS NULL AND (k.expires_at IS NULL OR k.expires_at > now())) IS TRUE`;

export const ACCEPT = `
WITH given AS (
  SELECT * FROM json_to_recordset($1) AS r (
    "tenantId" uuid, id uuid, "keyId" uuid, tool text, "toolId" text, "skillOwner" uuid, "skillDigest" text,
    tier text, lane text, status text, args text, risk text, decision text, "user" text, session text,
    "parentId" uuid, "requesterIds" uuid[], depth int, "dryRun" bool, audited bool, "timeoutMs" int, "maxAttempts" int,
    "limitBuckets" text, "idempotencyKey" text, "requestDigest" text, traceparent text, affinity text, overlap text, client text, "heldUntil" timestamptz,
    "rehearseAt" timestamptz, "redactVersion" int, "auditDetails" text, "approvalEvent" text)
), accepted AS (
  INSERT INTO calls (
    tenant_id, id, key_id, tool, tool_id, skill_owner, skill_digest, tier, lane, status, args, risk, decision,
    end_user, session, parent_id, asker_ids, depth, dry_run, audited, timeout_ms, max_attempts, limit_buckets,
    idempotency_key, request_digest, traceparent, affinity, overlap, client, redact_version, held_until, rehearse_at)
  SELECT
    "tenantId", id, "keyId", tool, "toolId", "skillOwner", "skillDigest", tier, lane, status, args, risk, decision,
    "user", session, "parentId", "requesterIds", depth, "dryRun", audited, "timeoutMs", "maxAttempts", "limitBuckets",
    "idempotencyKey", "requestDigest", traceparent, affinity, overlap, client, "redactVersion", "heldUntil",
    CASE WHEN "rehearseAt" IS NOT NULL THEN now() - interval '1 ms' END
  FROM given
  ON CONFLICT (tenant_id, key_id, idempotency_key) WHERE idempotency_key IS NOT NULL DO NOTHING
  RETURNING id, created_at
), audit AS (
  INSERT INTO audit_entries (tenant_id, actor, action, call_id, details)
  SELECT "tenantId", 'key:' || "keyId", CASE status WHEN 'queued' THEN 'call.accepted' ELSE 'call.held' END,
    id, "auditDetails"
  FROM given JOIN accepted USING (id) WHERE audited
), announce AS (
  INSERT INTO events (tenant_id, type, key_id, end_user, data)
  SELECT "tenantId", 'approval.requested', "keyId", "user", "approvalEvent"
  FROM given JOIN accepted USING (id) WHERE status = 'awaiting_approval'
)
SELECT id, created_at AS "createdAt" FROM accepted`;

export const START_RUNNING = `
UPDATE calls c
SET status = 'running', attempt = attempt + 1, started_at = coalesce(started_at, now()),
  lease_until = now() + $3 * interval '1 ms'
WHERE c.tenant_id = ANY ($1) AND c.id = ANY ($2) AND c.status = 'queued'`;

/** Larger arguments are read after the claim, since other tenants' claims wait for its batch. */
const MAX_CLAIMED_ARGS_BYTES = 32_768;

export const CLAIMED_COLUMNS = `
  tenant_id AS "tenantId", id, key_id AS "keyId", tool, tool_id AS "toolId", skill_owner AS "skillOwner",
  skill_digest AS "skillDigest", tier, lane, queued_at AS "queuedAt", risk, decision, end_user AS "user", session, depth, parent_id AS "parentId", dry_run AS "dryRun",
  CASE WHEN octet_length(args) <= ${MAX_CLAIMED_ARGS_BYTES} THEN args ELSE '' END AS args,
  audited, timeout_ms AS "timeoutMs", attempt, max_attempts AS "maxAttempts", traceparent, started_at AS "startedAt",
  affinity, overlap, client, redact_version AS "redactVersion"`;

/** A call whose key is no longer good is left for the sweeper to reject. */
export const CLAIM = `${START_RUNNING} AND c.affinity IS NULL AND ${KEY_IS_LIVE} RETURNING ${CLAIMED_COLUMNS}`;

export const END = `
WITH ended AS (
  UPDATE calls c
  SET status = r.status, result = r.result, risk = coalesce(r.risk, c.risk), finished_at = now(), lease_until = NULL,
    decided_by = coalesce(r.reviewer, c.decided_by), decision_reason = coalesce(r.reason, c.decision_reason),
    decided_at = CASE WHEN r.reviewer IS NULL THEN c.decided_at ELSE now() END,
    cancelled_by = coalesce(c.cancelled_by, r."cancelledBy")
  FROM json_to_recordset($3) AS r (
    id uuid, "from" text, attempt int, status text, result text, risk text, actor text, "auditDetails" text,
    reviewer text, reason text, "cancelledBy" text)
  WHERE c.tenant_id = ANY ($1) AND c.id = ANY ($2) AND c.id = r.id AND c.status = r."from" AND c.attempt = r.attempt
  RETURNING c.tenant_id, c.id, c.key_id, c.end_user, c.tool, c.tier, c.lane, c.status, c.audited, c.started_at, c.finished_at,
    r.actor, r."auditDetails", r.reviewer
), audit AS (
  INSERT INTO audit_entries (tenant_id, actor, action, call_id, details)
  SELECT tenant_id, actor, 'call.' || status, id, "auditDetails" FROM ended WHERE audited
), announce AS (
  INSERT INTO events (tenant_id, type, key_id, end_user, data)
  SELECT tenant_id, 'approval.decided', key_id, end_user, json_build_object('callId', id, 'tool', tool, 'approved', false)
  FROM ended WHERE reviewer IS NOT NULL
  UNION ALL
  SELECT tenant_id, 'call.finished', key_id, end_user, json_build_object('callId', id, 'tool', tool, 'status', status)
  FROM ended
)
SELECT id, tier, lane, status, started_at AS "startedAt", finished_at AS "finishedAt" FROM ended`;
