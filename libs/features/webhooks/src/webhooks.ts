import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import { recordAudit } from '#security/audit';
import {
  actorName,
  AUDIT_ENTRY_EVENT,
  checkWebhookTypes,
  MAX_WEBHOOKS,
  notFound,
  Problem,
  type CreatedWebhook,
  type NewWebhook,
  type Principal,
  type WebhookAttempt,
  type WebhookInfo,
  type WebhookPatch,
} from '#shared/contracts';
import { Database, lockForTenant, Prisma, type Transaction, type Webhook } from '#platform/database';
import { declareNoEvents } from '#platform/events';
import { Keyring } from '#platform/keyring';
import { WorkerRpc } from '#platform/redis';
import { listAttempts, TEST_WEBHOOK } from './attempts.js';
import { dropQueuedEntry, findFeedStart, NEXT_SEQ, UNQUEUED_ENTRIES } from './audit-feed.js';
import { decryptCredentials, headersEncryptionContext, secretContext, type Credentials } from './endpoint.js';

const STOPPED = 'The endpoint answered 410 Gone. Add the webhook again to resume.';

export async function findWebhook(tx: Transaction, id: string): Promise<Webhook> {
  const row = await tx.webhook.findFirst({ where: { id } });
  if (!row) throw notFound('webhook');
  return row;
}

type Row = Omit<WebhookInfo, 'createdAt' | 'lastDeliveredAt' | 'disabledAt' | 'warnings'> & {
  lastDeliveredAt: Date | null;
  createdAt: Date;
  disabledAt: Date | null;
};

@Injectable()
export class Webhooks {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly rpc: WorkerRpc,
  ) {}

  /** The webhook receives events from now on, and audit entries from `fromSeq`. */
  async create(
    principal: Principal,
    {
      url,
      types,
      format,
      headers,
      fromSeq,
      secret = `whsec_${randomBytes(32).toString('base64')}`,
    }: NewWebhook,
  ): Promise<CreatedWebhook> {
    const { tenantId } = principal;
    const id = uuid();
    const encryptedSecret = await this.keyring.encrypt(tenantId, secretContext(id), secret);
    const { headerNames, encryptedHeaders } = await this.encryptHeaders(tenantId, id, headers);
    const created = await this.database.inTenant(tenantId, async (tx) => {
      await lockForTenant(tx, 'webhooks', tenantId);
      if ((await tx.webhook.count()) >= MAX_WEBHOOKS)
        throw new Problem('conflict', `A tenant may have ${MAX_WEBHOOKS} webhooks.`);
      const auditSeq = await findFeedStart(tx, tenantId, { types, fromSeq });
      // Only the host: the rest of a webhook's address is often a credential.
      await recordAudit(tx, {
        tenantId,
        actor: actorName(principal),
        action: 'webhook.created',
        details: { id, host: new URL(url).host, types, fromSeq },
      });
      return tx.webhook.create({
        data: {
          tenantId,
          id,
          url,
          types,
          format,
          headerNames,
          encryptedSecret,
          encryptedHeaders,
          auditSeq,
          fromSeq: fromSeq ?? null,
        },
      });
    });
    return {
      id,
      url,
      types,
      format,
      headerNames,
      createdAt: created.createdAt.toISOString(),
      pending: 0,
      fromSeq: fromSeq ?? null,
      nextSeq: created.auditSeq === null ? null : Number(created.auditSeq) + 1,
      failed: 0,
      lastError: null,
      lastDeliveredAt: null,
      disabledAt: null,
      warnings: checkWebhookTypes(types),
      secret,
    };
  }

  /** The deliveries that wait are kept. Without `fromSeq`, an audit feed keeps its place, and a new feed starts at the next entry. */
  async update(principal: Principal, id: string, patch: WebhookPatch): Promise<WebhookInfo> {
    const { tenantId } = principal;
    const { headers, secret, fromSeq, ...settings } = patch;
    const encrypted = {
      ...(headers && (await this.encryptHeaders(tenantId, id, headers))),
      ...(secret && { encryptedSecret: await this.keyring.encrypt(tenantId, secretContext(id), secret) }),
    };
    await this.database.inTenant(tenantId, async (tx) => {
      const before = await findWebhook(tx, id);
      const { types = before.types, format = before.format } = settings;
      const keepsFeed =
        fromSeq === undefined && types.includes(AUDIT_ENTRY_EVENT) === (before.auditSeq !== null);
      const feed = keepsFeed
        ? {}
        : { auditSeq: await findFeedStart(tx, tenantId, { types, fromSeq }), fromSeq: fromSeq ?? null };
      await tx.webhook.updateMany({ where: { id }, data: { types, format, ...encrypted, ...feed } });
      if (!keepsFeed) await dropQueuedEntry(tx, id);
      await recordAudit(tx, {
        tenantId,
        actor: actorName(principal),
        action: 'webhook.updated',
        details: { id, types, fromSeq, changed: Object.keys(patch) },
      });
    });
    const updated = (await this.list(tenantId)).find((webhook) => webhook.id === id);
    if (!updated) throw notFound('webhook');
    return updated.disabledAt ? { ...updated, warnings: [STOPPED, ...updated.warnings] } : updated;
  }

  /** Only to compare with. No route reads them back. */
  async readCredentials(tenantId: string, id: string): Promise<Credentials> {
    const stored = await this.database.inTenant(tenantId, (tx) => findWebhook(tx, id));
    return decryptCredentials(this.keyring, stored);
  }

  async list(tenantId: string): Promise<WebhookInfo[]> {
    const rows = await this.database.inTenant(
      tenantId,
      (tx) => tx.$queryRaw<Row[]>`
        SELECT w.id, w.url, w.types, w.format, w.header_names AS "headerNames",
          w.created_at AS "createdAt", w.disabled_at AS "disabledAt", d.*,
          w.from_seq::float8 AS "fromSeq", ${Prisma.raw(NEXT_SEQ)}::float8 AS "nextSeq",
          (SELECT max(at) FROM webhook_attempts WHERE tenant_id = w.tenant_id AND webhook_id = w.id AND error IS NULL)
            AS "lastDeliveredAt"
        FROM webhooks w, LATERAL (
          SELECT (count(due_at) + coalesce(${Prisma.raw(UNQUEUED_ENTRIES)}, 0))::int AS pending,
            (count(*) - count(due_at))::int AS failed,
            (array_agg(last_error ORDER BY created_at DESC) FILTER (WHERE last_error IS NOT NULL))[1] AS "lastError"
          FROM webhook_deliveries WHERE tenant_id = w.tenant_id AND webhook_id = w.id) d
        ORDER BY w.id`,
    );
    return rows.map((row) => ({
      ...row,
      createdAt: row.createdAt.toISOString(),
      lastDeliveredAt: row.lastDeliveredAt?.toISOString() ?? null,
      disabledAt: row.disabledAt?.toISOString() ?? null,
      warnings: checkWebhookTypes(row.types),
    }));
  }

  attempts(tenantId: string, id: string): Promise<WebhookAttempt[]> {
    return this.database.inTenant(tenantId, async (tx) => listAttempts(tx, (await findWebhook(tx, id)).id));
  }

  /** Sends one `webhook.test` event now, whatever the webhook's types. It is not retried. */
  async test(principal: Principal, id: string): Promise<WebhookAttempt> {
    const { tenantId } = principal;
    await this.database.inTenant(tenantId, async (tx) => {
      if ((await findWebhook(tx, id)).disabledAt) throw new Problem('conflict', STOPPED);
      await recordAudit(tx, {
        tenantId,
        actor: actorName(principal),
        action: 'webhook.tested',
        details: { id },
      });
    });
    return this.rpc.request(TEST_WEBHOOK, { tenantId, id });
  }

  async remove(principal: Principal, id: string): Promise<void> {
    const { tenantId } = principal;
    await this.database.inTenant(tenantId, async (tx) => {
      await declareNoEvents(tx);
      if ((await tx.webhook.deleteMany({ where: { id } })).count === 0) throw notFound('webhook');
      await recordAudit(tx, {
        tenantId,
        actor: actorName(principal),
        action: 'webhook.deleted',
        details: { id },
      });
    });
  }

  private async encryptHeaders(
    tenantId: string,
    id: string,
    headers: Credentials['headers'],
  ): Promise<Pick<Webhook, 'headerNames' | 'encryptedHeaders'>> {
    const headerNames = Object.keys(headers);
    const encryptedHeaders =
      headerNames.length > 0
        ? await this.keyring.encrypt(tenantId, headersEncryptionContext(id), JSON.stringify(headers))
        : null;
    return { headerNames, encryptedHeaders };
  }
}
