import { hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import { recordAudit } from '#security/audit';
import { Config } from '#platform/config';
import {
  actorName,
  notFound,
  toPage,
  PLATFORM_TENANT,
  Problem,
  type IssuedKey,
  type Key,
  type KeyDependents,
  type NewKey,
  type Page,
  type Principal,
  type Tier,
} from '#shared/contracts';
import { Database, Prisma, type ApiKey, type Transaction } from '#platform/database';
import { Bus, Caches, type Cache } from '#platform/redis';
import { CREDENTIAL_ENDED } from './listeners.js';
import { narrowRights } from './rights.js';

export const OPERATOR: Principal = {
  tenantId: PLATFORM_TENANT,
  keyId: PLATFORM_TENANT,
  name: 'operator',
  role: 'operator',
  maxTier: 'PRIVILEGED',
  tools: null,
  user: null,
  expiresAt: null,
};

// Keys are 256 random bits, so a fast hash is enough.
export const hashKey = (key: string): string => hash('sha256', key);

/** Only of a key in our own form: the start of a key that someone chose could be most of it. */
const findPrefix = (key: string): string | null => /^sky_[\w-]{6}(?=[\w-]{37}$)/.exec(key)?.[0] ?? null;

/** When a key was revoked or expired, or null while it works. */
export function findKeyEnd({ revokedAt, expiresAt }: Pick<ApiKey, 'revokedAt' | 'expiresAt'>): Date | null {
  return revokedAt ?? (expiresAt && expiresAt <= new Date() ? expiresAt : null);
}

/** The filter for the keys that `findKeyEnd` finds no end for. */
export function whereKeyWorks(): Prisma.ApiKeyWhereInput {
  return { revokedAt: null, OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }] };
}

function toKey(row: ApiKey): Key {
  return {
    id: row.id,
    name: row.name,
    prefix: row.prefix,
    role: row.role as Key['role'],
    maxTier: row.maxTier as Tier,
    tools: row.tools.length > 0 ? row.tools : null,
    user: row.user,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt?.toISOString() ?? null,
    revokedAt: row.revokedAt?.toISOString() ?? null,
  };
}

function toPrincipal(row: ApiKey | null): Principal | undefined {
  if (!row || row.revokedAt) return undefined;
  const { id, name, role, maxTier, tools, user } = toKey(row);
  return { tenantId: row.tenantId, keyId: id, name, role, maxTier, tools, user, expiresAt: row.expiresAt };
}

const hasExpired = ({ expiresAt }: Principal): boolean =>
  expiresAt !== null && expiresAt.getTime() <= Date.now();

async function findRootKey(tx: Transaction, keyId: string): Promise<Principal['root']> {
  const [root] = await tx.$queryRaw<Principal['root'][]>`
    WITH RECURSIVE line AS (
      SELECT * FROM api_keys WHERE id = ${keyId}::uuid UNION ALL SELECT k.* FROM api_keys k JOIN line ON k.id = line.parent_id)
    SELECT id AS "keyId", name, max_tier AS "maxTier" FROM line WHERE parent_id IS NULL`;
  return root;
}

export async function issueKey(
  tx: Transaction,
  tenantId: string,
  actor: string,
  request: NewKey & { parentId?: string },
  key = `sky_${randomBytes(32).toString('base64url')}`,
): Promise<IssuedKey> {
  const {
    name,
    role,
    maxTier = 'PRIVILEGED',
    tools = [],
    user = null,
    expiresAt = null,
    parentId = null,
  } = request;
  const row = await tx.apiKey.create({
    data: {
      tenantId,
      id: uuid(),
      hash: hashKey(key),
      prefix: findPrefix(key),
      name,
      role,
      maxTier,
      tools,
      user,
      expiresAt,
      parentId,
    },
  });
  await recordAudit(tx, { tenantId, actor, action: 'key.created', details: toKey(row) });
  return { ...toKey(row), key };
}

/** The ids of a key and of the keys that are derived from it. */
const selectFamily = (id: string): Prisma.Sql => Prisma.sql`
  WITH RECURSIVE family AS (
    SELECT ${id}::uuid AS id UNION SELECT k.id FROM api_keys k JOIN family ON k.parent_id = family.id)
  SELECT id FROM family`;

/** Also revokes the key's descendants. Returns the number of keys revoked. */
export function revokeWithDescendants(tx: Transaction, id: string): Promise<number> {
  return tx.$executeRaw`
    UPDATE api_keys SET revoked_at = now() WHERE id IN (${selectFamily(id)}) AND revoked_at IS NULL`;
}

@Injectable()
export class Keys {
  private readonly operatorHash: string | undefined;
  private readonly byHash: Cache<Principal | undefined>;
  private readonly names: Cache<string | null>;

  constructor(
    config: Config,
    private readonly database: Database,
    private readonly bus: Bus,
    caches: Caches,
  ) {
    this.operatorHash = config.operatorKey && hashKey(config.operatorKey);
    this.byHash = caches.create('keys', async (hash) =>
      toPrincipal(await database.allTenants.prisma.apiKey.findUnique({ where: { hash } })),
    );
    this.names = caches.create('key names', async (path) => {
      const [tenantId = '', id = ''] = path.split('/');
      const row = await database.inTenant(tenantId, (tx) => tx.apiKey.findFirst({ where: { id } }));
      return row?.name ?? null;
    });
  }

  /** Also for a key that is revoked or expired. Null for a key that was erased. */
  findName(tenantId: string, keyId: string): Promise<string | null> {
    return this.names.get(`${tenantId}/${keyId}`);
  }

  authenticate(key: string): Promise<Principal> {
    return this.authenticateHash(hashKey(key));
  }

  async authenticateHash(keyHash: string): Promise<Principal> {
    if (keyHash === this.operatorHash) return OPERATOR;
    const principal = await this.byHash.get(keyHash);
    if (!principal) throw new Problem('unauthenticated', 'The key is unknown or was revoked.');
    if (hasExpired(principal)) throw new Problem('unauthenticated', 'The key has expired.');
    return principal;
  }

  /** A key's rights as they are now, for work that outlives its request. Undefined once it is revoked or expired. */
  current(tenantId: string, keyId: string): Promise<Principal | undefined> {
    return this.database.inTenant(tenantId, async (tx) => {
      const row = await tx.apiKey.findFirst({ where: { id: keyId } });
      const principal = toPrincipal(row);
      if (!principal || hasExpired(principal)) return undefined;
      return row?.parentId ? { ...principal, root: await findRootKey(tx, row.parentId) } : principal;
    });
  }

  create(maker: Principal, request: NewKey): Promise<IssuedKey> {
    if (request.expiresAt && new Date(request.expiresAt) <= new Date()) {
      throw new Problem('invalid_request', 'expiresAt is in the past.');
    }
    const { tenantId } = maker;
    return this.database.inTenant(tenantId, (tx) =>
      issueKey(tx, tenantId, actorName(maker), narrowRights(maker, request)),
    );
  }

  async list(
    { tenantId }: Principal,
    { cursor, limit }: { cursor?: string; limit: number },
  ): Promise<Page<Key>> {
    const rows = await this.database.inTenant(tenantId, (tx) =>
      tx.apiKey.findMany({
        where: { id: { gt: cursor ?? Prisma.skip } },
        orderBy: { id: 'asc' },
        take: limit + 1,
      }),
    );
    return toPage(rows.map(toKey), limit, ({ id }) => id);
  }

  countDependents(tenantId: string, id: string): Promise<KeyDependents> {
    return this.database.inTenant(tenantId, async (tx) => {
      const [counts] = await tx.$queryRaw<KeyDependents[]>`
        WITH keys AS (${selectFamily(id)}) SELECT
          (SELECT count(*)::int FROM agents WHERE key_id IN (TABLE keys) AND status <> 'archived') AS agents,
          (SELECT count(*)::int FROM schedules WHERE key_id IN (TABLE keys) AND status IN ('active', 'paused')) AS schedules
        FROM api_keys WHERE id = ${id}::uuid`;
      if (!counts) throw notFound('key');
      return counts;
    });
  }

  async revoke(principal: Principal, id: string): Promise<void> {
    const { tenantId } = principal;
    const { hash } = await this.database.inTenant(tenantId, async (tx) => {
      const row = await tx.apiKey.findFirst({ where: { id } });
      if (!row) throw notFound('key');
      if (await revokeWithDescendants(tx, id))
        await recordAudit(tx, {
          tenantId,
          actor: actorName(principal),
          action: 'key.revoked',
          details: { id },
        });
      return row;
    });
    this.byHash.invalidate(hash);
    this.bus.publish(CREDENTIAL_ENDED, tenantId);
  }

  /** Clears the cache after keys were erased with their user or tenant. */
  forgetAll(): void {
    this.byHash.invalidate();
    this.bus.publish(CREDENTIAL_ENDED, null);
  }
}
