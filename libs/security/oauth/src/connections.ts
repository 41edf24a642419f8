import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { actorName, notFound, parseStored, type OAuthConnection, type Principal } from '#shared/contracts';
import { readBatches, Database } from '#platform/database';
import { Keyring } from '#platform/keyring';
import { TOKEN_REQUEST_TIMEOUT_MS, tokensSchema, type Tokens } from './token-client.js';

/** `user` is empty for the whole tenant. */
export interface ConnectionId {
  tenantId: string;
  /** The name of the secret that holds the OAuth client. */
  name: string;
  user: string;
}

export interface Connection {
  id: ConnectionId;
  /** Changes whenever the tokens do. */
  revision: string;
  tokens?: Tokens;
}

const RENEWAL_LEASE_SECONDS = (2 * TOKEN_REQUEST_TIMEOUT_MS) / 1000;

const BATCH_CONNECTIONS = 500;
const LIST = `
  SELECT name, end_user AS "user", updated_at AS "updatedAt" FROM oauth_connections
  WHERE (name, end_user) > ($1, $2) AND sealed IS NOT NULL AND ($3::text IS NULL OR end_user = $3)
  ORDER BY name, end_user LIMIT ${BATCH_CONNECTIONS}`;

interface ListedRow {
  name: string;
  user: string;
  updatedAt: Date;
}

const encryptionContext = ({ name, user }: ConnectionId): string => JSON.stringify(['oauth', name, user]);

/** Tokens, encrypted per tenant. Each write names the revision it replaces, so none erases a newer token. */
@Injectable()
export class OAuthConnections {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** In batches. */
  async *list({ tenantId, user }: Principal): AsyncGenerator<OAuthConnection[]> {
    const read = (last: ListedRow | undefined): Promise<ListedRow[]> =>
      this.database.queryInTenant(tenantId, LIST, [last?.name ?? '', last?.user ?? '', user]);
    for await (const rows of readBatches(read, BATCH_CONNECTIONS))
      yield rows.map((row) => ({
        name: row.name,
        user: row.user || null,
        updatedAt: row.updatedAt.toISOString(),
      }));
  }

  async remove(principal: Principal, name: string, user: string | null): Promise<void> {
    const { tenantId } = principal;
    await this.database.inTenant(tenantId, async (tx) => {
      const { count } = await tx.oauthConnection.deleteMany({ where: { name, user: user ?? '' } });
      if (count === 0) throw notFound('connection');
      await recordAudit(tx, {
        tenantId,
        actor: actorName(principal),
        action: 'oauth.disconnected',
        details: { name, user },
      });
    });
  }

  /** The user's own connection, or else the tenant's. */
  async find({ tenantId, name, user }: ConnectionId): Promise<Connection | undefined> {
    const row = await this.database.inTenant(tenantId, (tx) =>
      tx.oauthConnection.findFirst({ where: { name, user: { in: ['', user] } }, orderBy: { user: 'desc' } }),
    );
    if (!row) return undefined;
    const id = { tenantId, name, user: row.user };
    const text =
      row.encrypted && (await this.keyring.decrypt(tenantId, encryptionContext(id), row.encrypted));
    return { id, revision: row.revision, tokens: text ? parseStored(tokensSchema, text) : undefined };
  }

  /** Makes a row with no tokens, for workers to contend over. */
  async reserve(id: ConnectionId): Promise<void> {
    await this.database.inTenant(id.tenantId, (tx) =>
      tx.oauthConnection.createMany({ data: { ...id, revision: randomUUID() }, skipDuplicates: true }),
    );
  }

  /** Stores what a person has just granted, and ends every other link that could replace it. */
  async connect(id: ConnectionId, tokens: Tokens, actor: string): Promise<void> {
    const { tenantId, name, user } = id;
    const fields = await this.buildFields(id, tokens);
    await this.database.inTenant(tenantId, async (tx) => {
      const { count } = await tx.oauthLink.deleteMany({ where: id });
      if (count === 0) throw notFound('link');
      await tx.oauthConnection.upsert({
        where: { tenantId_name_user: id },
        create: { ...id, ...fields },
        update: fields,
      });
      await recordAudit(tx, {
        tenantId,
        actor,
        action: 'oauth.connected',
        details: { name, user: user || null },
      });
    });
  }

  /** Says whether this process won the right to renew this revision. */
  async claimRenewal({ id, revision }: Connection): Promise<boolean> {
    const count = await this.database.inTenant(
      id.tenantId,
      (tx) => tx.$executeRaw`
        UPDATE oauth_connections SET renewing_until = now() + make_interval(secs => ${RENEWAL_LEASE_SECONDS})
        WHERE name = ${id.name} AND end_user = ${id.user} AND revision = ${revision}::uuid
          AND (renewing_until IS NULL OR renewing_until < now())`,
    );
    return count > 0;
  }

  /** Ends a claim. `tokens` replace the stored tokens, and null drops them. */
  async releaseRenewal({ id, revision }: Connection, tokens?: Tokens | null): Promise<void> {
    const clearedFields = tokens === null && { encrypted: null, revision: randomUUID() };
    const data = tokens ? await this.buildFields(id, tokens) : { ...clearedFields, renewingUntil: null };
    await this.database.inTenant(id.tenantId, (tx) =>
      tx.oauthConnection.updateMany({ where: { ...id, revision }, data }),
    );
  }

  private async buildFields(
    id: ConnectionId,
    tokens: Tokens,
  ): Promise<{ encrypted: Buffer<ArrayBuffer>; revision: string; renewingUntil: null }> {
    return {
      encrypted: await this.keyring.encrypt(id.tenantId, encryptionContext(id), JSON.stringify(tokens)),
      revision: randomUUID(),
      renewingUntil: null,
    };
  }
}
