import { CLAIMED_COLUMNS, KEY_IS_LIVE, START_RUNNING } from './statements.js';

/** Whether a call is running in the instance `i`. */
export const IS_BUSY = `EXISTS (
  SELECT FROM calls r WHERE r.tenant_id = i.tenant_id AND r.affinity = i.affinity
    AND r.finished_at IS NULL AND r.status = 'running')`;

/**
 * Whether the queued call `c` may start on `worker`, an SQL parameter: no other worker holds its instance,
 * and every call that is running there, or came earlier, may overlap with it.
 *
 * The search of the instance's calls comes last and ends at the first that is in the way. Only a call that may start
 * pays for all of it, or passing over a tenant's backlog would take quadratic time.
 */
export const isNextOnInstance = (worker: string): string => {
  const elsewhere = `SELECT FROM instances i
    WHERE i.tenant_id = c.tenant_id AND i.affinity = c.affinity AND i.worker_id <> ${worker}`;
  return `CASE WHEN EXISTS (${elsewhere} AND i.id IS NOT NULL AND EXISTS (
    SELECT FROM workers w WHERE w.id = i.worker_id AND w.alive_until > now() AND w.offer -> 'tiers' ? c.tier))
  THEN false ELSE NOT EXISTS (
    SELECT FROM calls o WHERE o.tenant_id = c.tenant_id AND o.affinity = c.affinity AND o.finished_at IS NULL
      AND (o.status = 'running' OR (o.status = 'queued' AND o.id < c.id))
      AND ((o.overlap = c.overlap) IS NOT TRUE OR (o.status = 'running' AND EXISTS (${elsewhere})))) END`;
};

/**
 * Claims calls together with their instances, for the worker `$4`. Gives a row for each queued call that has an
 * affinity, with no `attempt` if the call must wait. Comparing `claims` refuses a takeover when another worker
 * has claimed the instance since this statement's snapshot.
 */
export const CLAIM_ON_INSTANCES = `
WITH waiting AS (
  SELECT tenant_id, id, affinity, end_user, key_id, ${isNextOnInstance('$4')} AS is_next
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
