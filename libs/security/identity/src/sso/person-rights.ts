import { isAbove, type Person, type Rights, type SsoSettings, type Tier } from '#shared/contracts';
import type { Person as PersonRow, Transaction } from '#platform/database';
import { toKeylessRowHash, revokeUnderLock } from '../key-rows.js';

export type PersonRights = Pick<Rights, 'role' | 'maxTier' | 'user'>;

/** The rights that a person calls tools with, if any role lets them. `actInRole` adds those of a reviewer. */
export function toRights(
  { roles, user }: Pick<Person, 'roles' | 'user'>,
  settings?: SsoSettings,
): PersonRights {
  if (roles.includes('admin')) return { role: 'admin', maxTier: 'PRIVILEGED', user: null };
  const maxTier = settings?.maxTier ?? 'CONTROLLED';
  return roles.includes('agent')
    ? { role: 'agent', maxTier, user }
    : { role: 'reviewer', maxTier, user: null };
}

const ROLES_WEAKEST_FIRST = ['reviewer', 'agent', 'admin'];

/**
 * Writes a person's rights to their row among the keys. What they derived from rights that they have lost is revoked.
 * The caller has written the person's row, and so holds its lock. `lockKeys` would hold up every revocation for as
 * long as a change of many people's roles takes.
 */
export async function storeRights(tx: Transaction, person: PersonRow, settings?: SsoSettings): Promise<void> {
  const { tenantId, id, roles, user } = person;
  const rights = toRights({ roles: roles as Person['roles'], user }, settings);
  const maySignIn = roles.length > 0 && !person.disabled;
  const storedKey = await tx.apiKey.findFirst({ where: { id } });
  const hasLostRights =
    storedKey !== null &&
    (ROLES_WEAKEST_FIRST.indexOf(rights.role) < ROLES_WEAKEST_FIRST.indexOf(storedKey.role) ||
      isAbove(storedKey.maxTier as Tier, rights.maxTier));
  if (hasLostRights || !maySignIn) await revokeUnderLock(tx, [id]);
  if (!maySignIn) await tx.signIn.deleteMany({ where: { keyHash: toKeylessRowHash(id) } });
  const fields = {
    ...rights,
    name: person.email ?? person.subject,
    revokedAt: maySignIn ? null : new Date(),
  };
  await tx.apiKey.upsert({
    where: { tenantId_id: { tenantId, id } },
    create: { tenantId, id, personId: id, hash: toKeylessRowHash(id), tools: [], ...fields },
    update: fields,
  });
}
