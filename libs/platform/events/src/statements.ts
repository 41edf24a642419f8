// All the SQL that reads the outbox. Every argument is SQL text, never a value from outside.
import { limitBytes, TENANT_LOCK, toTenantLockKey } from '#platform/database';

export interface Reading {
  tenantId: string;
  /** A transaction number and an event id. */
  after: [txid: string, id: string];
  limit: number | string;
  filter?: string;
}

/** The first key of the advisory locks that mark transactions as writing no events. The second is the transaction's. */
const NO_EVENTS_LOCK = 20_250_001;
const toLockKey = (txid: string): string => `(${txid}::text::bigint % 2147483648)::int`;

export const DECLARE_NO_EVENTS = `SELECT pg_advisory_xact_lock(${NO_EVENTS_LOCK}, ${toLockKey('pg_current_xact_id()')})`;

/** A JSON object from the number of each open transaction of a tenant to that tenant's lock key. */
const TENANTS_BY_TXID = `(
  SELECT jsonb_object_agg(txid::text, tenant) FROM (
    SELECT array_agg(transactionid) FILTER (WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock') AS txids,
      min(objid::bigint) FILTER (WHERE locktype = 'advisory' AND classid = ${TENANT_LOCK} AND objsubid = 2) AS tenant
    FROM pg_locks GROUP BY virtualtransaction) holders, unnest(txids) txid)`;

/** The oldest transaction that may yet commit an event of this tenant. Row security keeps another tenant's from it. */
export const selectOldestOpenTxid = (tenantId: string): string => `(
  SELECT coalesce(min(open), pg_snapshot_xmax(pg_current_snapshot())) FROM pg_snapshot_xip(pg_current_snapshot()) open
  WHERE coalesce((${TENANTS_BY_TXID} ->> open::xid::text)::int = ${toTenantLockKey(tenantId)}, true)
    AND ${toLockKey('open')} NOT IN (
      SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND classid = ${NO_EVENTS_LOCK} AND objsubid = 2))`;

/**
 * A tenant's next events, oldest first. An event waits until every older transaction that could write one
 * has ended, so a cursor never skips an event.
 */
export function selectEvents({ tenantId, after: [txid, id], limit, filter = 'true' }: Reading): string {
  return `SELECT *, txid || '-' || id AS cursor FROM events
    WHERE tenant_id = ${tenantId} AND (txid, id) > (${txid}, ${id})
      AND txid < ${selectOldestOpenTxid(tenantId)} AND ${filter}
    ORDER BY txid, id LIMIT ${limit}`;
}

/** The tables whose rows each consume a tenant's events, with the columns of a row's key and cursor. */
const CONSUMERS = {
  webhooks: { key: 'id', txid: 'after_txid', id: 'after_id' },
  call_count_cursors: { key: 'tenant_id', txid: 'txid', id: 'event_id' },
};

/**
 * Common table expressions that move cursors on, in the commit of whatever the statement does with the events.
 * `consumers` is the rows that match `filter` and that no other process holds. `consumed` is their next
 * events, each with its consumer's key as `consumer`. A statement that `copiesData` gets a page's bytes
 * for each consumer, as from `limitBytes`.
 */
export function consumeEvents(
  table: keyof typeof CONSUMERS,
  filter: string,
  limit: number,
  { copiesData = false } = {},
): string {
  const { key, txid, id } = CONSUMERS[table];
  const events = selectEvents({ tenantId: 'c.tenant_id', after: [`c.${txid}`, `c.${id}`], limit });
  const next = copiesData ? limitBytes(events, 'data', 'txid, id') : events;
  return `
consumers AS (SELECT * FROM ${table} WHERE ${filter} FOR NO KEY UPDATE SKIP LOCKED),
consumed AS (SELECT c.${key} AS consumer, e.* FROM consumers c, LATERAL (${next}) e),
moved AS (
  UPDATE ${table} c SET ${txid} = last.txid, ${id} = last.id
  FROM (SELECT DISTINCT ON (consumer) consumer, tenant_id, txid, id FROM consumed ORDER BY consumer, txid DESC, id DESC) last
  WHERE c.tenant_id = last.tenant_id AND c.${key} = last.consumer)`;
}

const NEXT_TXID = 'pg_snapshot_xmax(pg_current_snapshot())';

const RESET_CURSORS = Object.entries(CONSUMERS).map(
  ([table, { txid }]) => `reset_${table} AS (
  UPDATE ${table} SET ${txid} = '0' WHERE tenant_id IN (SELECT id FROM restored) OR ${txid} > ${NEXT_TXID})`,
);

/** A dump restored into a new server brings transaction numbers from its future, which would hide the events. */
export const RESET_AFTER_RESTORE = `
WITH restored AS (
  SELECT id FROM tenants t WHERE EXISTS (SELECT FROM events WHERE tenant_id = t.id AND txid > ${NEXT_TXID})
), ${RESET_CURSORS.join(', ')}
UPDATE events SET txid = '0' WHERE tenant_id IN (SELECT id FROM restored)`;
