import { PLATFORM_TENANT, type Person, type Principal, type Role, type Tier } from '#shared/contracts';
import type { ApiKey, Person as PersonRow, Transaction } from '#platform/database';

export const OPERATOR: Principal = {
  tenantId: PLATFORM_TENANT,
  keyId: PLATFORM_TENANT,
  name: 'operator',
  role: 'operator',
  maxTier: 'PRIVILEGED',
  tools: null,
  user: null,
  expiresAt: null,
  credential: null,
  person: null,
  maker: null,
};

export function toPerson(row: PersonRow): Person {
  const { id, issuer, subject, email, emailVerified, groups, user, disabled } = row;
  return {
    ...{ id, issuer, subject, email, emailVerified, groups, user, disabled },
    roles: row.roles as Person['roles'],
    lastSeenAt: row.lastSeenAt.toISOString(),
    createdAt: row.createdAt.toISOString(),
  };
}

export async function findPerson(
  tx: Transaction,
  tenantId: string,
  id: string | null,
): Promise<Person | null> {
  const row = id === null ? null : await tx.person.findFirst({ where: { tenantId, id } });
  return row && toPerson(row);
}

/** A grant is a root, though it ends with its person. */
export async function findRootKey(tx: Transaction, key: ApiKey): Promise<Principal['root']> {
  if (!key.parentId || key.clientId) return undefined;
  const [root] = await tx.$queryRaw<Principal['root'][]>`
    WITH RECURSIVE ancestors AS (
      SELECT * FROM api_keys WHERE tenant_id = ${key.tenantId}::uuid AND id = ${key.parentId}::uuid
      UNION ALL SELECT k.* FROM api_keys k JOIN ancestors ON (k.tenant_id, k.id) = (ancestors.tenant_id, ancestors.parent_id)
      WHERE ancestors.client_id IS NULL)
    SELECT id AS "keyId", name, max_tier AS "maxTier" FROM ancestors WHERE parent_id IS NULL OR client_id IS NOT NULL`;
  return root;
}

/** Undefined for a revoked key. */
export async function toPrincipal(tx: Transaction, key: ApiKey | null): Promise<Principal | undefined> {
  if (!key || key.revokedAt) return undefined;
  const { tenantId, id: keyId, name, user, expiresAt, personId } = key;
  // A person who has become a mere reviewer may still have schedules.
  const mayCall = personId !== keyId || key.role !== 'reviewer';
  const tools = key.tools.length > 0 ? key.tools : null;
  return {
    ...{ tenantId, keyId, name, user, expiresAt },
    role: key.role as Role,
    maxTier: key.maxTier as Tier,
    tools: mayCall ? tools : [],
    credential: null,
    person: await findPerson(tx, tenantId, personId),
    maker: personId ? null : await findPerson(tx, tenantId, key.makerPersonId),
    root: await findRootKey(tx, key),
  };
}

/** Whether the principal is a person themselves, not a grant or sub-agent of theirs. */
export function isPerson(principal: Principal): principal is Principal & { person: Person } {
  return principal.person?.id === principal.keyId;
}

export function listRoles(principal: Principal): Role[] {
  return isPerson(principal) ? principal.person.roles : [principal.role];
}

/**
 * The principal in the role that serves a route, if it holds one. An agent who also reviews is fixed to their
 * own user only on the routes that are closed to reviewers.
 */
export function actInRole(principal: Principal, allowedRoles: readonly Role[]): Principal | undefined {
  if (
    principal.role === 'agent' &&
    allowedRoles.includes('reviewer') &&
    listRoles(principal).includes('reviewer')
  )
    return { ...principal, role: 'reviewer', user: null };
  return allowedRoles.includes(principal.role) ? principal : undefined;
}
