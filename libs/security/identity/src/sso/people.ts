import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { v5 as uuidFromName } from 'uuid';
import { recordAudit } from '#security/audit';
import {
  actorName,
  notFound,
  Problem,
  type Page,
  type PageQuery,
  type Person,
  type PersonPatch,
  type Principal,
  type SsoSettings,
} from '#shared/contracts';
import {
  Database,
  Prisma,
  readInBatches,
  readPageById,
  type Person as PersonRow,
  type Transaction,
} from '#platform/database';
import { rereadRights } from '../key-rows.js';
import { Keys } from '../keys.js';
import { toPerson } from '../principals.js';
import { SignInTokens } from '../sign-in-tokens.js';
import { findRoles, refuseWithoutRole, type Claims } from './claims.js';
import { storeRights } from './person-rights.js';
import { lockSettings } from './stored-settings.js';

type Profile = Pick<Person, 'email' | 'emailVerified' | 'groups' | 'roles'>;

/** An access token often says less than an ID token, so what it leaves out stays as it was. */
function mergeProfile(storedRow: PersonRow | null, claims: Claims, settings: SsoSettings): Profile {
  const email = claims.email ?? storedRow?.email ?? null;
  const wasVerified = storedRow?.email === email && storedRow.emailVerified;
  const profile = {
    email,
    emailVerified: claims.email === undefined ? wasVerified : (claims.emailVerified ?? wasVerified),
    groups: claims.groups ?? storedRow?.groups ?? [],
  };
  return { ...profile, roles: findRoles(profile, settings) };
}

function hasProfile({ email, emailVerified, groups, roles }: PersonRow, profile: Profile): boolean {
  return isDeepStrictEqual({ email, emailVerified, groups, roles }, profile);
}

/** Their email, unless that could lead to the files and secrets of someone else. */
async function chooseUser(tx: Transaction, id: string, { email, emailVerified }: Profile): Promise<string> {
  const isEmailFree =
    email !== null && emailVerified && !(await tx.person.findFirst({ where: { user: email } }));
  return isEmailFree ? email : `person-${id}`;
}

function readAfter(tx: Transaction, id: string | undefined, take: number): Promise<PersonRow[]> {
  return tx.person.findMany({ where: { id: { gt: id ?? Prisma.skip } }, orderBy: { id: 'asc' }, take });
}

/** The people whom a tenant's provider has signed in. Their rights follow the newest token that was seen. */
@Injectable()
export class People {
  constructor(
    private readonly database: Database,
    private readonly keys: Keys,
    private readonly signInTokens: SignInTokens,
  ) {}

  list(tenantId: string, { cursor, limit }: PageQuery): Promise<Page<Person>> {
    const read = (last: PersonRow | undefined, take: number): Promise<PersonRow[]> =>
      this.database.inTenant(tenantId, (tx) => readAfter(tx, last?.id ?? cursor, take));
    return readPageById(tenantId, read, limit, toPerson);
  }

  /** Records what a verified token says of a person, and refuses a person who has no entry. */
  async recordFromClaims(tenantId: string, settings: SsoSettings, claims: Claims): Promise<Person> {
    // Derived, so that a person who is erased and returns still counts as the same approver.
    const id = uuidFromName(JSON.stringify([settings.issuer, claims.subject]), tenantId);
    const { row, hasChanged } = await this.database.inTenant(tenantId, async (tx) => {
      const storedRow = await tx.person.findFirst({ where: { id } });
      const isNoNewerToken = storedRow && claims.issuedAt <= storedRow.lastSeenAt;
      if (isNoNewerToken && hasProfile(storedRow, mergeProfile(storedRow, claims, settings)))
        return { row: storedRow };
      return this.storePerson(tx, { tenantId, id, issuer: settings.issuer }, claims);
    });
    if (hasChanged) this.forgetRights(tenantId);
    if (row?.disabled) throw new Problem('unauthenticated', 'An admin has disabled this person.');
    if (!row?.roles.length) throw refuseWithoutRole(claims, settings);
    return toPerson(row);
  }

  async update(admin: Principal, id: string, { disabled }: PersonPatch): Promise<Person> {
    const { tenantId } = admin;
    const row = await this.database.inTenant(tenantId, async (tx) => {
      const settings = await lockSettings(tx);
      await rereadRights(tx, admin);
      const [updatedRow] = await tx.person.updateManyAndReturn({ where: { id }, data: { disabled } });
      if (!updatedRow) throw notFound('person');
      await storeRights(tx, updatedRow, settings);
      const action = disabled ? 'person.disabled' : 'person.enabled';
      await recordAudit(tx, {
        tenantId,
        actor: actorName(admin),
        action,
        details: { id, email: updatedRow.email },
      });
      return updatedRow;
    });
    this.forgetRights(tenantId);
    return toPerson(row);
  }

  /** Gives everyone the rights of new settings, under their lock. Call `forgetRights` after the commit. */
  async reassignRoles(tx: Transaction, oldSettings?: SsoSettings, newSettings?: SsoSettings): Promise<void> {
    for await (const person of readInBatches<PersonRow>((last, take) => readAfter(tx, last?.id, take))) {
      const roles = newSettings?.issuer === person.issuer ? findRoles(person, newSettings) : [];
      if (isDeepStrictEqual(roles, person.roles) && oldSettings?.maxTier === newSettings?.maxTier) continue;
      await tx.person.updateMany({ where: { id: person.id }, data: { roles } });
      await storeRights(tx, { ...person, roles }, newSettings);
    }
  }

  forgetRights(tenantId: string): void {
    this.keys.invalidateTenant(tenantId);
    this.signInTokens.invalidateTenant(tenantId);
  }

  private async storePerson(
    tx: Transaction,
    { tenantId, id, issuer }: Pick<PersonRow, 'tenantId' | 'id' | 'issuer'>,
    claims: Claims,
  ): Promise<{ row: PersonRow | null; hasChanged?: boolean }> {
    const settings = await lockSettings(tx);
    if (settings?.issuer !== issuer)
      throw new Problem('unauthenticated', 'The provider has just been changed.');
    const storedRow = await tx.person.findFirst({ where: { id } });
    const profile = mergeProfile(storedRow, claims, settings);
    if (storedRow ? claims.issuedAt < storedRow.lastSeenAt : profile.roles.length === 0)
      return { row: storedRow };
    const fields = { ...profile, lastSeenAt: claims.issuedAt };
    const user = storedRow?.user ?? (await chooseUser(tx, id, profile));
    const row = await tx.person.upsert({
      where: { tenantId_id: { tenantId, id } },
      create: { tenantId, id, issuer, subject: claims.subject, user, ...fields },
      update: fields,
    });
    if (storedRow && hasProfile(storedRow, profile)) return { row };
    await storeRights(tx, row, settings);
    const details = { id, issuer, subject: row.subject, email: row.email, roles: row.roles };
    await recordAudit(tx, {
      tenantId,
      actor: 'sso',
      action: storedRow ? 'person.updated' : 'person.created',
      details,
    });
    return { row, hasChanged: storedRow !== null };
  }
}
