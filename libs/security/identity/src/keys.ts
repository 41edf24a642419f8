import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { Config } from '#platform/config';
import {
  actorName,
  keyEnded,
  notFound,
  toPage,
  Problem,
  type IssuedKey,
  type Key,
  type KeyDependents,
  type KeyName,
  type KeyPatch,
  type NewKey,
  type Page,
  type PageQuery,
  type Principal,
} from '#shared/contracts';
import { Database, Prisma, readPageById, type ApiKey } from '#platform/database';
import { Bus, Caches, type Cache } from '#platform/redis';
import { declareNoEvents } from '#platform/events';
import {
  deriveKey,
  findKeyEndTime,
  hashKey,
  lockKeys,
  rereadRights,
  revokeStrongerChildren,
  revokeUnderLock,
  selectWithDescendants,
  toKey,
  WHERE_NOT_PERSON,
} from './key-rows.js';
import { CREDENTIALS_CHANGED } from './long-lived-requests.js';
import { OPERATOR, toPrincipal } from './principals.js';
import { narrowRights } from './rights.js';

const hasExpired = ({ expiresAt }: Principal): boolean =>
  expiresAt !== null && expiresAt.getTime() <= Date.now();

function assertNotPast(expiresAt: string | null | undefined): void {
  if (expiresAt && new Date(expiresAt) <= new Date())
    throw new Problem('invalid_request', 'expiresAt is in the past.');
}

@Injectable()
export class Keys {
  private readonly operatorHash: string | undefined;
  /** A revoked key keeps its tenant, since a person's row can be restored. */
  private readonly byHash: Cache<{ tenantId?: string; principal?: Principal }>;
  private readonly namesById: Cache<string | null>;

  constructor(
    config: Config,
    private readonly database: Database,
    private readonly bus: Bus,
    caches: Caches,
  ) {
    this.operatorHash = config.operatorKey && hashKey(config.operatorKey);
    this.byHash = caches.create(
      'keys',
      async (hash) => {
        const { prisma } = database.allTenants;
        const row = await prisma.apiKey.findUnique({ where: { hash } });
        return { tenantId: row?.tenantId, principal: await toPrincipal(prisma, row) };
      },
      ({ tenantId }) => tenantId,
    );
    this.namesById = caches.create('key names', async (path) => {
      const [tenantId = '', id = ''] = path.split('/');
      const row = await database.inTenant(tenantId, (tx) => tx.apiKey.findFirst({ where: { id } }));
      return row?.name ?? null;
    });
  }

  /** Also for a key that is revoked or expired. Null for a key that was erased. */
  findName(tenantId: string, keyId: string): Promise<string | null> {
    return this.namesById.get(`${tenantId}/${keyId}`);
  }

  /** Undefined if no key has this hash, or it was revoked. */
  async findByHash(keyHash: string): Promise<Principal | undefined> {
    if (keyHash === this.operatorHash) return OPERATOR;
    const { principal } = await this.byHash.get(keyHash);
    if (principal && hasExpired(principal)) throw new Problem('unauthenticated', 'The key has expired.');
    return principal;
  }

  /** A key's rights as they are now, for work that outlives its request. Undefined once it is revoked or expired. */
  findCurrent(tenantId: string, keyId: string): Promise<Principal | undefined> {
    return this.database.inTenant(tenantId, async (tx) => {
      const principal = await toPrincipal(tx, await tx.apiKey.findFirst({ where: { id: keyId } }));
      return principal && !hasExpired(principal) ? principal : undefined;
    });
  }

  /** Like `findCurrent`, but refuses a key that is revoked or expired. */
  async getCurrent(tenantId: string, keyId: string): Promise<Principal> {
    const principal = await this.findCurrent(tenantId, keyId);
    if (!principal) throw keyEnded();
    return principal;
  }

  create(maker: Principal, request: NewKey): Promise<IssuedKey> {
    assertNotPast(request.expiresAt);
    return this.database.inTenant(maker.tenantId, (tx) => deriveKey(tx, maker, request));
  }

  /** Changes a key's rights and keeps its value. As with a new key, the editor's own rights are the most. */
  async update(editor: Principal, id: string, patch: KeyPatch): Promise<Key> {
    assertNotPast(patch.expiresAt);
    const { tenantId } = editor;
    const updatedKey = await this.database.inTenant(tenantId, async (tx) => {
      await declareNoEvents(tx);
      await lockKeys(tx, id);
      const editorRights = await rereadRights(tx, editor);
      const row = await tx.apiKey.findFirst({ where: { id, ...WHERE_NOT_PERSON } });
      if (!row) throw notFound('key');
      if (findKeyEndTime(row) ?? row.parentId ?? row.clientId)
        throw new Problem(
          'conflict',
          "A key that has ended, a grant and a sub-agent's key cannot be changed.",
        );
      const { name, role, maxTier, tools, expiresAt } = { ...toKey(row), ...patch };
      const wantedRights = {
        name,
        role,
        maxTier,
        tools: tools ?? undefined,
        expiresAt: expiresAt ?? undefined,
      };
      // Where the key has no limit and the editor has one, a new key would be given the editor's.
      const allowedRights = narrowRights(editorRights, wantedRights);
      if (allowedRights.tools !== wantedRights.tools || allowedRights.expiresAt !== wantedRights.expiresAt)
        throw new Problem(
          'forbidden',
          'A key cannot be left with more tools or a later expiry than its editor.',
        );
      const savedRow = await tx.apiKey.update({
        where: { hash: row.hash },
        data: { maxTier, tools: tools ?? [], expiresAt },
      });
      const details = { ...toKey(savedRow), revokedKeys: await revokeStrongerChildren(tx, savedRow) };
      await recordAudit(tx, { tenantId, actor: actorName(editor), action: 'key.updated', details });
      return toKey(savedRow);
    });
    this.invalidateTenant(tenantId);
    return updatedKey;
  }

  list({ tenantId }: Principal, { cursor, limit }: PageQuery): Promise<Page<Key>> {
    const read = (last: ApiKey | undefined, take: number): Promise<ApiKey[]> =>
      this.database.inTenant(tenantId, (tx) =>
        tx.apiKey.findMany({
          where: { ...WHERE_NOT_PERSON, id: { gt: last?.id ?? cursor ?? Prisma.skip } },
          orderBy: { id: 'asc' },
          take,
        }),
      );
    return readPageById(tenantId, read, limit, toKey);
  }

  /** People are among them, since they appear wherever keys do. */
  async listNames({ tenantId }: Principal, { cursor, limit }: PageQuery): Promise<Page<KeyName>> {
    const rows = await this.database.inTenant(tenantId, (tx) =>
      tx.apiKey.findMany({
        select: { id: true, name: true },
        where: { id: { gt: cursor ?? Prisma.skip } },
        orderBy: { id: 'asc' },
        take: limit + 1,
      }),
    );
    return toPage(rows, limit, ({ id }) => id);
  }

  countDependents(tenantId: string, id: string): Promise<KeyDependents> {
    return this.database.inTenant(tenantId, async (tx) => {
      const [counts] = await tx.$queryRaw<KeyDependents[]>`
        WITH keys AS (${selectWithDescendants([id])}) SELECT
          (SELECT count(*)::int FROM agents WHERE key_id IN (TABLE keys) AND status <> 'archived') AS agents,
          (SELECT count(*)::int FROM schedules WHERE key_id IN (TABLE keys) AND status IN ('active', 'paused')) AS schedules
        FROM api_keys WHERE id = ${id}::uuid`;
      if (!counts) throw notFound('key');
      return counts;
    });
  }

  /** `by` is a caller, or the part of Skillyard that revokes, with its cause for the audit. */
  async revoke(
    tenantId: string,
    id: string,
    by: Principal | { actor: string; cause: string },
  ): Promise<void> {
    const { actor, cause } = 'actor' in by ? by : { actor: actorName(by), cause: undefined };
    const { hash } = await this.database.inTenant(tenantId, async (tx) => {
      await lockKeys(tx, id);
      if (!('actor' in by)) await rereadRights(tx, by);
      const row = await tx.apiKey.findFirst({ where: { id, ...WHERE_NOT_PERSON } });
      if (!row) throw notFound('key');
      if (await revokeUnderLock(tx, [id]))
        await recordAudit(tx, { tenantId, actor, action: 'key.revoked', details: { id, cause } });
      return row;
    });
    this.byHash.invalidate(hash);
    this.bus.publish(CREDENTIALS_CHANGED, tenantId);
  }

  /** Forgets a tenant's cached keys, after some were erased with their user or tenant, or people's rights changed. */
  invalidateTenant(tenantId: string): void {
    this.byHash.invalidateTenant(tenantId);
    this.bus.publish(CREDENTIALS_CHANGED, tenantId);
  }
}
