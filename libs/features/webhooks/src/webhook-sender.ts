import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import { Config } from '#platform/config';
import { errorMessage, toStorableText, type WebhookAttempt } from '#shared/contracts';
import { Batcher, Database } from '#platform/database';
import { Gate } from '#platform/egress';
import { privateHostsFor, Tenants } from '#security/identity';
import { Keyring } from '#platform/keyring';
import { Lifecycle } from '#platform/process';
import { WorkerRpc } from '#platform/redis';
import { log } from '#platform/telemetry';
import { consumeEvents, declareNoEvents, selectEvents } from '#platform/events';
import { recordAttempts, SEND_TIMEOUT_MS, TEST_WEBHOOK } from './attempts.js';
import { IS_AUDIT_DELIVERY, isAuditDelivery, queueNextEntry, WANTS_NEXT_ENTRY } from './audit-feed.js';
import { Endpoint, type StoredEndpoint } from './endpoint.js';
import { findWebhook } from './webhooks.js';

const POLL_MS = 500;
const ENDPOINTS_AT_ONCE = 32;
/** Up to this many, a tenant with no endpoint being served still gets one, however long others' endpoints hang. */
const MAX_ENDPOINTS_AT_ONCE = 512;
/** Seconds to wait after each failed attempt: about a day in all. */
const BACKOFF = [1, 5, 30, 120, 600, 1800, 3600, 14_400, 28_800, 43_200];

/** Between the later tries of an audit entry, which go on until it is delivered. */
const MAX_AUDIT_WAIT_SECONDS = 120;

const MAX_PAUSE_MS = 86_400_000;
const GONE = 'HTTP 410: the endpoint is gone, so nothing more is sent to it';

const IS_OPEN = 'disabled_at IS NULL AND (paused_until IS NULL OR paused_until <= now())';

const FIRST_UNREAD = selectEvents({
  tenantId: 'w.tenant_id',
  after: ['w.after_txid', 'w.after_id'],
  limit: 1,
});

const TENANTS_BEHIND = `
SELECT DISTINCT w.tenant_id AS "tenantId" FROM webhooks w, LATERAL (${FIRST_UNREAD}) e WHERE disabled_at IS NULL`;

// Gives a row for each webhook whose events were cut short by their bytes.
const FAN_OUT = `
WITH ${consumeEvents('webhooks', 'disabled_at IS NULL', 2000, { copiesData: true })}, queued AS (
  INSERT INTO webhook_deliveries (tenant_id, webhook_id, event_id, end_user, payload)
  SELECT e.tenant_id, w.id, cursor, end_user,
    json_build_object('id', cursor, 'type', type, 'timestamp', at, 'user', end_user, 'data', data::json)
  FROM consumed e JOIN consumers w ON w.id = e.consumer WHERE types = '{}' OR type = ANY (types)
  ON CONFLICT DO NOTHING)
SELECT consumer FROM consumed GROUP BY consumer HAVING bool_and("hasNext")`;

// The tenants with the fewest endpoints being served go first. `min` reads the index: with `EXISTS`, one endpoint's
// backlog makes Postgres scan the whole table for each of the others.
export const NEXT_ENDPOINTS = `
SELECT tenant_id AS "tenantId", id, url, format, sealed_secret AS "encryptedSecret",
  sealed_headers AS "encryptedHeaders", audit_seq AS "auditSeq",
  ((SELECT count(*) FROM webhooks WHERE tenant_id = w.tenant_id AND id = ANY ($1))
    + row_number() OVER (PARTITION BY tenant_id ORDER BY random()))::int AS "placeInTenant"
FROM webhooks w
WHERE id <> ALL ($1) AND ${IS_OPEN} AND (${WANTS_NEXT_ENTRY} OR now() >= (
  SELECT min(due_at) FROM webhook_deliveries WHERE tenant_id = w.tenant_id AND webhook_id = w.id))
ORDER BY "placeInTenant", random()
LIMIT $2`;

// Moving the due time on is the lease: if this worker dies, the delivery comes due again.
// `ARRAY` runs its query once. With `IN`, Postgres may run it again for each row, and take eight more each time.
// It takes nothing once the webhook has been changed, which ends the loop. The next loop has the new settings.
const TAKE = `
UPDATE webhook_deliveries SET attempts = attempts + 1, due_at = now() + interval '1 minute'
WHERE tenant_id = $1 AND webhook_id = $2 AND event_id = ANY (ARRAY(
  SELECT event_id FROM webhook_deliveries
  WHERE tenant_id = $1 AND webhook_id = $2 AND due_at <= now()
    AND EXISTS (SELECT FROM webhooks WHERE tenant_id = $1 AND id = $2 AND ${IS_OPEN}
      AND (format, sealed_secret, sealed_headers, audit_seq IS NULL) IS NOT DISTINCT FROM ($3, $4, $5, $6))
  ORDER BY due_at LIMIT 8 FOR UPDATE SKIP LOCKED))
RETURNING event_id AS "eventId", payload, attempts`;

// Events can come faster than a dead endpoint is tried, and then counting attempts would never end them.
const GIVE_UP = `
UPDATE webhook_deliveries SET due_at = NULL, last_error = coalesce(last_error, 'Not delivered within two days')
WHERE due_at IS NOT NULL AND created_at < now() - interval '2 days' AND NOT ${IS_AUDIT_DELIVERY}`;

interface Delivery {
  eventId: string;
  payload: string;
  attempts: number;
}

/** The time that a `Retry-After` header names, in seconds or as a date. */
function retryTime(header: string | null): Date | undefined {
  const waitMs = /^\d+$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - Date.now();
  return waitMs > 0 ? new Date(Date.now() + Math.min(waitMs, MAX_PAUSE_MS)) : undefined;
}

/** Undefined once the delivery is to be given up. */
function findWaitSeconds({ eventId, attempts }: Delivery): number | undefined {
  const wait = BACKOFF[attempts - 1];
  return isAuditDelivery(eventId) ? Math.min(wait ?? Infinity, MAX_AUDIT_WAIT_SECONDS) : wait;
}

/** Delivers events at least once. Each endpoint has its own loop, so a slow endpoint delays no other. */
@Injectable()
export class WebhookSender implements OnApplicationBootstrap {
  private readonly serving = new Map<string, Promise<unknown>>();
  /** Runs one search for due endpoints at a time, for everyone who asked meanwhile. */
  private readonly searches = new Batcher((asked: null[]) => this.serveDue().then(() => asked));

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly tenants: Tenants,
    private readonly gate: Gate,
    private readonly rpc: WorkerRpc,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.config.workerLanes.includes('in-process')) return;
    this.lifecycle.every(POLL_MS, 'deliver webhooks', () => this.searches.add(null));
    this.lifecycle.everyForTenants(
      POLL_MS,
      'queue webhook deliveries',
      () => this.listTenantsBehind(),
      (tenantId) => this.fanOut(tenantId),
    );
    this.lifecycle.every(this.config.expiryMs, 'give up old deliveries', () =>
      this.database.allTenants.pool.query(GIVE_UP),
    );
    this.rpc.serve(TEST_WEBHOOK, ({ tenantId, id }) => this.sendTest(tenantId, id));
    this.lifecycle.onStop('drain', () => Promise.all(this.serving.values()));
  }

  private async listTenantsBehind(): Promise<string[]> {
    const { rows } = await this.database.allTenants.pool.query<{ tenantId: string }>(TENANTS_BEHIND);
    return rows.map(({ tenantId }) => tenantId);
  }

  private async fanOut(tenantId: string): Promise<void> {
    while (!this.lifecycle.stopping.aborted) {
      const behind = await this.database.inTenant(tenantId, async (tx) => {
        await declareNoEvents(tx);
        return tx.$queryRawUnsafe<unknown[]>(FAN_OUT);
      });
      await this.searches.add(null);
      if (behind.length === 0) return;
    }
  }

  private async serveDue(): Promise<void> {
    const { rows } = await this.database.allTenants.pool.query<StoredEndpoint & { placeInTenant: number }>(
      NEXT_ENDPOINTS,
      [[...this.serving.keys()], MAX_ENDPOINTS_AT_ONCE - this.serving.size],
    );
    for (const { placeInTenant, ...endpoint } of rows) {
      if (placeInTenant > 1 && this.serving.size >= ENDPOINTS_AT_ONCE) return;
      const loop = this.serve(endpoint)
        .catch((err: unknown) => log.warn({ err, webhookId: endpoint.id }, 'webhook deliveries postponed'))
        .finally(() => this.serving.delete(endpoint.id));
      this.serving.set(endpoint.id, loop);
    }
  }

  private async serve(stored: StoredEndpoint): Promise<void> {
    const { tenantId, id, format, encryptedSecret, encryptedHeaders, auditSeq } = stored;
    const settings = [format, encryptedSecret, encryptedHeaders, auditSeq === null];
    const endpoint = await Endpoint.open(this.keyring, stored);
    while (!this.lifecycle.stopping.aborted) {
      if (auditSeq !== null) await this.database.inTenant(tenantId, (tx) => queueNextEntry(tx, tenantId, id));
      const rows = await this.database.queryInTenant<Delivery>(tenantId, TAKE, [tenantId, id, ...settings]);
      if (rows.length === 0) return;
      const attempts = await Promise.all(rows.map((delivery) => this.deliver(endpoint, delivery)));
      await this.database.inTenant(tenantId, (tx) => recordAttempts(tx, tenantId, id, attempts));
      // With no free slot, a busy endpoint yields its slot, or it could starve the other endpoints.
      if (attempts.every(({ error }) => error !== null) || this.serving.size >= ENDPOINTS_AT_ONCE) return;
    }
  }

  private async sendTest(tenantId: string, id: string): Promise<WebhookAttempt> {
    const stored = await this.database.inTenant(tenantId, (tx) => findWebhook(tx, id));
    const eventId = `test-${uuid()}`;
    const event = { id: eventId, type: 'webhook.test', timestamp: new Date(), user: null, data: {} };
    const delivery = { eventId, payload: JSON.stringify(event), attempts: 1 };
    const { attempt } = await this.send(await Endpoint.open(this.keyring, stored), delivery);
    await this.database.inTenant(tenantId, (tx) => recordAttempts(tx, tenantId, id, [attempt]));
    return attempt;
  }

  /** Sends a delivery, and ends it or sets its next try. */
  private async deliver(endpoint: Endpoint, delivery: Delivery): Promise<WebhookAttempt> {
    const { tenantId, id } = endpoint.stored;
    const where = { webhookId: id, eventId: delivery.eventId };
    const { attempt, response } = await this.send(endpoint, delivery);
    await this.database.inTenant(tenantId, async (tx) => {
      if (response?.ok) return tx.webhookDelivery.deleteMany({ where });
      if (response?.status === 410) {
        await declareNoEvents(tx);
        await tx.webhook.updateMany({ where: { id, disabledAt: null }, data: { disabledAt: new Date() } });
        return tx.webhookDelivery.updateMany({
          where: { webhookId: id, dueAt: { not: null } },
          data: { dueAt: null, lastError: GONE },
        });
      }
      const pausedUntil = retryTime(response?.headers.get('retry-after') ?? null);
      if (pausedUntil) {
        const OR = [{ pausedUntil: null }, { pausedUntil: { lt: pausedUntil } }];
        await tx.webhook.updateMany({ where: { id, OR }, data: { pausedUntil } });
      }
      const wait = findWaitSeconds(delivery);
      return tx.webhookDelivery.updateMany({
        where: { ...where, dueAt: { not: null } },
        data: {
          dueAt: wait === undefined ? null : new Date(Date.now() + wait * 1000),
          lastError: attempt.error,
        },
      });
    });
    return attempt;
  }

  private async send(
    endpoint: Endpoint,
    delivery: Delivery,
  ): Promise<{ attempt: WebhookAttempt; response?: Response }> {
    const [id, at] = [uuid(), new Date()];
    const reply = await this.post(endpoint, delivery).catch(errorMessage);
    const { type = '' } = JSON.parse(delivery.payload) as { type?: string };
    const sent = {
      id,
      eventId: delivery.eventId,
      type,
      attempt: delivery.attempts,
      at: at.toISOString(),
      durationMs: Date.now() - at.getTime(),
    };
    if (typeof reply === 'string')
      return { attempt: { ...sent, status: null, error: toStorableText(reply) } };
    const { ok, status } = reply;
    return { attempt: { ...sent, status, error: ok ? null : `HTTP ${status}` }, response: reply };
  }

  private async post(endpoint: Endpoint, { eventId, payload }: Delivery): Promise<Response> {
    const { url, ...request } = endpoint.toRequest(eventId, payload);
    const { tenantId } = endpoint.stored;
    const rights = {
      tenantId,
      privateHosts: privateHostsFor(await this.tenants.get(tenantId), 'webhooks'),
      signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
    };
    const response = await this.gate.fetch(url, { ...request, method: 'POST', redirect: 'manual' }, rights);
    await response.body?.cancel();
    return response;
  }
}
