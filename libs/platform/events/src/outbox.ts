import { Injectable, type OnModuleInit } from '@nestjs/common';
import {
  opaqueObject,
  parseStored,
  type EventFilter,
  type EventType,
  type JsonObject,
  type Page,
  type Principal,
  type TenantEvent,
} from '#shared/contracts';
import { Database, limitBytes, type Transaction } from '#platform/database';
import { mapPaced, runChargedToTenant } from '#platform/process';
import {
  DECLARE_NO_EVENTS,
  RESET_AFTER_RESTORE,
  selectEvents,
  selectOldestOpenTxid,
  type Reading,
} from './statements.js';

export interface NewEvent {
  tenantId: string;
  /** `noun.verb`, in the past tense. */
  type: EventType;
  data: JsonObject;
  /** The agent key that may read the event. Reviewers and admins read all events. */
  keyId?: string | null;
  user?: string | null;
}

const withoutEvents = new WeakSet<Transaction>();

/** For a write that may take long. The tenant's later events would otherwise wait for it to end. */
export async function declareNoEvents(tx: Transaction): Promise<void> {
  withoutEvents.add(tx);
  await tx.$executeRawUnsafe(DECLARE_NO_EVENTS);
}

/** Writes an event in the transaction of its cause. */
export function emitEvent(tx: Transaction, event: NewEvent): Promise<void> {
  return emitEvents(tx, [event]);
}

/** `emitEvent` for each, in order and in one statement. */
export async function emitEvents(tx: Transaction, events: NewEvent[]): Promise<void> {
  if (events.length === 0) return;
  if (withoutEvents.has(tx)) throw new Error('Readers would skip an event of this transaction.');
  const rows = JSON.stringify(events.map((event) => ({ ...event, data: JSON.stringify(event.data) })));
  await tx.$executeRaw`
    INSERT INTO events (tenant_id, type, key_id, end_user, data)
    SELECT * FROM json_to_recordset(${rows}::text::json)
      AS e ("tenantId" uuid, type text, "keyId" uuid, "user" text, data text)`;
}

type Reader = Pick<Principal, 'tenantId'> & Partial<Principal>;

/** An event, with the agent key that may read it. */
export interface EventWithReader {
  event: TenantEvent;
  keyId: string | null;
  /** The length of its data as JSON. */
  chars: number;
}

const COLUMNS = `e.tenant_id AS "tenantId", e.cursor, type, at, key_id AS "keyId", end_user AS "user", data`;

const selectPage = (reading: Reading): string => limitBytes(selectEvents(reading), 'data', 'txid, id');

const READ_PAGE = `SELECT ${COLUMNS} FROM (${selectPage({
  tenantId: '$1',
  after: ['$2::xid8', '$3::bigint'],
  limit: '$4',
  filter:
    '($5::uuid IS NULL OR key_id = $5) AND ($6::text IS NULL OR end_user = $6) AND ($7::text IS NULL OR type = $7)',
})}) e ORDER BY txid, id`;

const READ_FOR_TENANTS = `
SELECT ${COLUMNS} FROM unnest($1::uuid[], $2::xid8[], $3::bigint[]) AS f (tenant_id, after_txid, after_id),
  LATERAL (${selectPage({ tenantId: 'f.tenant_id', after: ['f.after_txid', 'f.after_id'], limit: '$4' })}) e
ORDER BY txid, id`;

interface EventRow {
  tenantId: string;
  keyId: string | null;
  cursor: string;
  type: string;
  at: Date;
  user: string | null;
  data: string;
}

function splitCursor(cursor: string): [txid: string, id: string] {
  const [txid = '0', id = '0'] = cursor.split('-');
  return [txid, id];
}

function toEvent({ cursor, type, at, user, data }: EventRow): TenantEvent {
  return { id: cursor, type, at: at.toISOString(), user, data: parseStored(opaqueObject, data) };
}

function toEventWithReader(row: EventRow): EventWithReader {
  return { event: toEvent(row), keyId: row.keyId, chars: row.data.length };
}

@Injectable()
export class Outbox implements OnModuleInit {
  constructor(private readonly database: Database) {}

  async onModuleInit(): Promise<void> {
    await this.database.allTenants.pool.query(RESET_AFTER_RESTORE);
  }

  /**
   * Oldest first. A page of large events ends early. `nextCursor` is where to read on, even when this page is
   * the last for now.
   */
  async read(reader: Reader, { cursor, limit, type }: EventFilter): Promise<Page<TenantEvent>> {
    const { tenantId, role, keyId, user } = reader;
    const values = [
      tenantId,
      ...splitCursor(cursor ?? '0-0'),
      limit,
      role === 'agent' ? keyId : null,
      user,
      type,
    ];
    const rows = await this.database.queryInTenant<EventRow>(tenantId, READ_PAGE, values);
    const items = await mapPaced(tenantId, rows, toEvent);
    return { items, nextCursor: items.at(-1)?.id ?? null };
  }

  /** The events after each tenant's cursor, oldest first and at most a page for a tenant. */
  async readForTenants(cursors: Map<string, string>, limit: number): Promise<Map<string, EventWithReader[]>> {
    const parts = [...cursors.values()].map(splitCursor);
    const { rows } = await this.database.allTenants.pool.query<EventRow>(READ_FOR_TENANTS, [
      [...cursors.keys()],
      parts.map(([txid]) => txid),
      parts.map(([, id]) => id),
      limit,
    ]);
    const byTenant = new Map<string, EventWithReader[]>();
    // Charged and not paced, since waiting for one tenant's share would delay every tenant's events.
    for (const [tenantId, own] of Map.groupBy(rows, (row) => row.tenantId))
      byTenant.set(
        tenantId,
        runChargedToTenant(tenantId, () => own.map(toEventWithReader)),
      );
    return byTenant;
  }

  /** The cursor after which only events from now on follow. */
  async now(tenantId: string): Promise<string> {
    const [row] = await this.database.inTenant(tenantId, (tx) =>
      tx.$queryRawUnsafe<{ txid: string }[]>(`SELECT ${selectOldestOpenTxid('$1')}::text AS txid`, tenantId),
    );
    return `${row?.txid ?? 0}-0`;
  }
}
