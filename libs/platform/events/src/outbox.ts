import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { EventFilter, EventType, JsonObject, Page, Principal, TenantEvent } from '#shared/contracts';
import { Database, type Transaction } from '#platform/database';

export interface NewEvent {
  tenantId: string;
  /** `noun.verb`, in the past tense. */
  type: EventType;
  data: JsonObject;
  /** The agent key that may read the event. Reviewers and admins read all events. */
  keyId?: string | null;
  user?: string | null;
}

/** Writes an event in the transaction of its cause. */
export async function emitEvent(
  tx: Transaction,
  { tenantId, type, data, keyId, user }: NewEvent,
): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO events (tenant_id, type, key_id, end_user, data)
    VALUES (${tenantId}::uuid, ${type}, ${keyId ?? null}::uuid, ${user ?? null}, ${JSON.stringify(data)})`;
}

type Reader = Pick<Principal, 'tenantId'> & Partial<Principal>;

export interface EventRow {
  cursor: string;
  type: string;
  at: Date;
  user: string | null;
  data: string;
}

export function toEvent({ cursor, type, at, user, data }: EventRow): TenantEvent {
  return { id: cursor, type, at: at.toISOString(), user, data: JSON.parse(data) as JsonObject };
}

@Injectable()
export class Outbox implements OnModuleInit {
  constructor(private readonly database: Database) {}

  /** A dump restored into a new server brings transaction numbers from its future, which would hide the events. */
  async onModuleInit(): Promise<void> {
    await this.database.pool.query(`
      WITH restored AS (
        SELECT id FROM tenants t WHERE EXISTS (
          SELECT FROM events WHERE tenant_id = t.id AND txid > pg_snapshot_xmax(pg_current_snapshot()))
      ), hooks AS (
        UPDATE webhooks SET after_txid = '0'
        WHERE tenant_id IN (SELECT id FROM restored) OR after_txid > pg_snapshot_xmax(pg_current_snapshot())
      )
      UPDATE events SET txid = '0' WHERE tenant_id IN (SELECT id FROM restored)`);
  }

  /**
   * Oldest first. Events wait until every older transaction has ended, so a cursor never skips one.
   * `nextCursor` is where to read on, even when this page is the last for now.
   */
  async read(reader: Reader, { cursor, limit, type }: EventFilter): Promise<Page<TenantEvent>> {
    const [txid, id] = (cursor ?? '0-0').split('-');
    const keyId = reader.role === 'agent' ? reader.keyId : null;
    const user = reader.user ?? null;
    const rows = await this.database.inTenant(
      reader.tenantId,
      (tx) => tx.$queryRaw<EventRow[]>`
        SELECT txid || '-' || id AS cursor, type, at, end_user AS "user", data FROM events
        WHERE tenant_id = ${reader.tenantId}::uuid
          AND (txid, id) > (${txid}::xid8, ${id}::bigint) AND txid < pg_snapshot_xmin(pg_current_snapshot())
          AND (${keyId}::uuid IS NULL OR key_id = ${keyId}::uuid)
          AND (${user}::text IS NULL OR end_user = ${user})
          AND (${type ?? null}::text IS NULL OR type = ${type ?? null})
        ORDER BY txid, id LIMIT ${limit}`,
    );
    const items = rows.map(toEvent);
    return { items, nextCursor: items.at(-1)?.id ?? null };
  }

  /** The cursor after which only events from now on follow. */
  async now(tenantId: string): Promise<string> {
    const [row] = await this.database.inTenant(
      tenantId,
      (tx) => tx.$queryRaw<{ txid: string }[]>`SELECT pg_snapshot_xmin(pg_current_snapshot())::text AS txid`,
    );
    return `${row?.txid ?? 0}-0`;
  }
}
