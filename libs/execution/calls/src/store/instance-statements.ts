import { CLAIMED_COLUMNS, KEY_IS_LIVE, START_RUNNING } from './statements.js';

/** Whether a call is running in the instance `i`. */
export const IS_BUSY = `EXISTS (
  SELECT FROM calls r WHERE r.tenant_id = i.tenant_id AND r.affinity = i.affinity
    AND r.finished_at IS NULL AND r.status = 'running')`;

/**
 * Whether the queued call `c` may start on `worker`, an SQL parameter: no other worker holds its instance,
 * and every call that is running there, or came earlier, may overlap with it.
 *
 * The calls that match `scope`, which must take in all of that instance's, are judged together in one pass. A search
 * for each call would take quadratic time over a backlog.
 */
export const isNextOnInstance = (worker: string, scope: string): string => `c.id IN (
  SELECT id FROM (
    SELECT tenant_id, id, affinity, tier, bool_or(status = 'running') OVER ahead AS is_busy,
      count(*) OVER ahead = 1
        OR (bool_and(overlap IS NOT NULL) OVER ahead AND min(overlap) OVER ahead = max(overlap) OVER ahead) AS may_overlap
    FROM calls WHERE ${scope} AND affinity IS NOT NULL AND finished_at IS NULL AND status IN ('running', 'queued')
    WINDOW ahead AS (PARTITION BY tenant_id, affinity ORDER BY status = 'queued', id)) o
  WHERE CASE WHEN may_overlap THEN NOT EXISTS (
    SELECT FROM instances i WHERE i.tenant_id = o.tenant_id AND i.affinity = o.affinity AND i.worker_id <> ${worker}
      AND (is_busy OR (i.id IS NOT NULL AND EXISTS (
        SELECT FROM workers w WHERE w.id = i.worker_id AND w.alive_until > now() AND w.offer -> 'tiers' ? o.tier)))) END)`;

const OF_CLAIMED_INSTANCES = `tenant_id = ANY ($1)
  AND affinity = ANY (ARRAY(SELECT affinity FROM calls WHERE tenant_id = ANY ($1) AND id = ANY ($2)))`;

/**
 * Claims calls together with their instances, for the worker `$4`. Gives a row for each queued call that has an
 * affinity, with no `attempt` if the call must wait. Comparing `claims` refuses a takeover when another worker
 * has claimed the instance since this statement's snapshot.
 */
export const CLAIM_ON_INSTANCES = `
WITH waiting AS (
  SELECT tenant_id, id, affinity, end_user, key_id, ${isNextOnInstance('$4', OF_CLAIMED_INSTANCES)} AS is_next
  FROM calls c
  WHERE c.tenant_id = ANY ($1) AND c.id = ANY ($2) AND c.status = 'queued' AND c.affinity IS NOT NULL
    AND ${KEY_IS_LIVE}
), held AS (
  INSERT INTO instances AS i (tenant_id, affinity, end_user, key_id, worker_id)
  SELECT DISTINCT ON (tenant_id, affinity) tenant_id, affinity, end_user, key_id, $4 FROM waiting WHERE is_next
  ORDER BY tenant_id, affinity
  ON CONFLICT (tenant_id, affinity) DO UPDATE
  SET worker_id = $4, key_id = excluded.key_id, claims = i.claims + 1, used_at = now(),
    id = CASE WHEN i.worker_id = $4 THEN i.id END
  WHERE i.worker_id = $4
    OR i.claims = (SELECT claims FROM instances WHERE tenant_id = i.tenant_id AND affinity = i.affinity)
  RETURNING tenant_id, affinity, id AS instance_id
), granted AS (
  SELECT id, instance_id FROM waiting JOIN held USING (tenant_id, affinity) WHERE is_next
), claimed AS (
  ${START_RUNNING} AND c.id IN (SELECT id FROM granted) RETURNING ${CLAIMED_COLUMNS}
)
SELECT claimed.*, waiting.id, instance_id AS "instanceId"
FROM waiting LEFT JOIN granted USING (id) LEFT JOIN claimed USING (id)`;
