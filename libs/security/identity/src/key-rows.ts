import { hash, randomBytes } from 'node:crypto';
import { v7 as uuid } from 'uuid';
import { recordAudit } from '#security/audit';
import {
  actorName,
  findActorKey,
  keyEnded,
  Problem,
  type IssuedKey,
  type Key,
  type NewKey,
  type Principal,
  type Role,
  type Tier,
} from '#shared/contracts';
import { Prisma, type ApiKey, type Transaction } from '#platform/database';
import { mapCharged } from '#platform/process';
import { trimMakers } from './key-makers.js';
import { actInRole, toPrincipal } from './principals.js';
import { coversRights, narrowRights } from './rights.js';

// Keys are 256 random bits, so a fast hash is enough.
export const hashKey = (key: string): string => hash('sha256', key);

/** Stands for the hash of a person's or grant's row, which sessions and tokens refer to and no key opens. */
export const toKeylessRowHash = (id: string): string => `keyless:${id}`;

/** Only of a key in our own form: the start of a key that someone chose could be most of it. */
const findPrefix = (key: string): string | null => /^sky_[\w-]{6}(?=[\w-]{37}$)/.exec(key)?.[0] ?? null;

/** When a key was revoked or expired, or null while it works. */
export function findKeyEndTime({
  revokedAt,
  expiresAt,
}: Pick<ApiKey, 'revokedAt' | 'expiresAt'>): Date | null {
  return revokedAt ?? (expiresAt && expiresAt <= new Date() ? expiresAt : null);
}

/** The filter for the keys that `findKeyEndTime` finds no end for. */
export function whereKeyWorks(): Prisma.ApiKeyWhereInput {
  return { revokedAt: null, OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }] };
}

/** The filter that leaves out people's own rows. */
export const WHERE_NOT_PERSON: Prisma.ApiKeyWhereInput = {
  OR: [{ personId: null }, { parentId: { not: null } }],
};

export function toKey(row: ApiKey): Key {
  return {
    id: row.id,
    name: row.name,
    prefix: row.prefix,
    role: row.role as Key['role'],
    maxTier: row.maxTier as Tier,
    tools: row.tools.length > 0 ? row.tools : null,
    user: row.user,
    createdBy: row.makerIds[0] ? `key:${row.makerIds[0]}` : null,
    parentId: row.parentId,
    clientId: row.clientId,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt?.toISOString() ?? null,
    revokedAt: row.revokedAt?.toISOString() ?? null,
  };
}

/** Who a new key comes from. A derived key also acts for its maker's person. */
async function findKeyMakers(
  tx: Transaction,
  actor: string,
  isDerived: boolean,
): Promise<Pick<ApiKey, 'makerIds' | 'makerPersonId' | 'personId'>> {
  const id = findActorKey(actor);
  const maker = id && (await tx.apiKey.findFirst({ where: { id } }));
  if (!maker) return { makerIds: [], makerPersonId: null, personId: null };
  return {
    makerIds: trimMakers([maker.id, ...maker.makerIds]),
    makerPersonId: maker.personId ?? maker.makerPersonId,
    personId: isDerived ? maker.personId : null,
  };
}

/** Stores a new key. With `parentId` the key is derived from another, and with `clientId` it is an OAuth grant. */
export async function issueKey(
  tx: Transaction,
  tenantId: string,
  actor: string,
  request: NewKey & { parentId?: string; clientId?: string },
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
    clientId = null,
  } = request;
  const id = uuid();
  const row = await tx.apiKey.create({
    data: {
      tenantId,
      id,
      hash: clientId ? toKeylessRowHash(id) : hashKey(key),
      prefix: clientId ? null : findPrefix(key),
      name,
      role,
      maxTier,
      tools,
      user,
      expiresAt,
      parentId,
      clientId,
      ...(await findKeyMakers(tx, actor, parentId !== null)),
    },
  });
  await recordAudit(tx, { tenantId, actor, action: 'key.created', details: toKey(row) });
  return { ...toKey(row), key };
}

/**
 * A tenant's keys are derived, changed and revoked in turns, so that a revocation misses no new descendant.
 * `keyId` is the key to be derived from, changed or revoked.
 */
export async function lockKeys(tx: Transaction, keyId: string): Promise<void> {
  // Waits for `storeRights` on that key's person, and does so first, so that other keys can be revoked meanwhile.
  await tx.$executeRaw`
    SELECT FROM people WHERE id = (SELECT person_id FROM api_keys WHERE id = ${keyId}::uuid) FOR SHARE`;
  await lockTenantKeys(tx, Prisma.sql`current_setting('skillyard.tenant')`);
}

async function lockTenantKeys(tx: Transaction, tenantId: Prisma.Sql): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('keys'), hashtext(${tenantId}::uuid::text))`;
}

/**
 * A caller's rights as they are now, for a write that changes access and so must not follow a revocation. Refuses a
 * caller whose key has ended since the request began, or who now has none of `allowedRoles`.
 */
export async function rereadRights(
  tx: Transaction,
  { keyId, role }: Principal,
  allowedRoles: readonly Role[] = [role],
): Promise<Principal> {
  const current = await toPrincipal(
    tx,
    await tx.apiKey.findFirst({ where: { id: keyId, ...whereKeyWorks() } }),
  );
  if (!current) throw keyEnded();
  if (!actInRole(current, allowedRoles)) throw new Problem('forbidden', 'Your rights have just changed.');
  return current;
}

/** Stores a key that another key makes, within the rights that its maker has now. */
export async function deriveKey(
  tx: Transaction,
  maker: Principal,
  request: NewKey & { parentId?: string; clientId?: string },
): Promise<IssuedKey> {
  await lockKeys(tx, maker.keyId);
  const current = await rereadRights(tx, maker);
  return issueKey(tx, maker.tenantId, actorName(maker), { ...request, ...narrowRights(current, request) });
}

/** The ids of some keys and of the keys that are derived from them. */
export const selectWithDescendants = (ids: string[]): Prisma.Sql => Prisma.sql`
  WITH RECURSIVE lineage AS (
    SELECT unnest(${ids}::uuid[]) AS id UNION SELECT k.id FROM api_keys k JOIN lineage ON k.parent_id = lineage.id)
  SELECT id FROM lineage`;

/** Also revokes the key's descendants. Returns the number of keys revoked. */
export async function revokeWithDescendants(tx: Transaction, id: string): Promise<number> {
  await lockKeys(tx, id);
  return revokeUnderLock(tx, [id]);
}

/** `revokeWithDescendants`, for a caller that holds one of the locks that `lockKeys` takes. */
export function revokeUnderLock(tx: Transaction, ids: string[]): Promise<number> {
  return tx.$executeRaw`
    UPDATE api_keys SET revoked_at = now() WHERE id = ANY (ARRAY(${selectWithDescendants(ids)})) AND revoked_at IS NULL`;
}

/** Revokes a user's keys, or with `user` null all of a tenant's. Takes the locks of `lockKeys`, in the same order. */
export async function revokeKeysOf(tx: Transaction, tenantId: string, user: string | null): Promise<void> {
  const isOwned = user === null ? Prisma.sql`true` : Prisma.sql`end_user = ${user}`;
  // By id, as `reassignRoles` goes through them.
  await tx.$executeRaw`
    SELECT FROM people WHERE tenant_id = ${tenantId}::uuid
      AND id = ANY (ARRAY(SELECT person_id FROM api_keys WHERE tenant_id = ${tenantId}::uuid AND ${isOwned}))
    ORDER BY id FOR SHARE`;
  await lockTenantKeys(tx, Prisma.sql`${tenantId}`);
  const where = { tenantId, user: user ?? Prisma.skip, revokedAt: null };
  await tx.apiKey.updateMany({ where, data: { revokedAt: new Date() } });
}

/**
 * A sub-agent's rights were copied from its creator's, and must not outlast them. Returns the revoked keys' ids.
 * The caller has called `lockKeys`, so the tenant's revocations wait meanwhile.
 */
export async function revokeStrongerChildren(tx: Transaction, parent: ApiKey): Promise<string[]> {
  const children = await tx.apiKey.findMany({ where: { parentId: parent.id, revokedAt: null } });
  const isStronger = (child: ApiKey): boolean =>
    (child.expiresAt ?? Infinity) > (parent.expiresAt ?? Infinity) ||
    !coversRights(toKey(parent), toKey(child));
  const ids = (
    await mapCharged(parent.tenantId, children, (child) => (isStronger(child) ? [child.id] : []))
  ).flat();
  await revokeUnderLock(tx, ids);
  return ids;
}
