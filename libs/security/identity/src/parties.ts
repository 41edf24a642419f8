import { Injectable } from '@nestjs/common';
import type { Person } from '#shared/contracts';
import { Database } from '#platform/database';
import { Caches, type Cache } from '#platform/redis';
import { mayHaveMade } from './key-makers.js';
import { findKeyEndTime } from './key-rows.js';
import { findPerson, findRootKey } from './principals.js';

/** A key or person, with whoever it counts as when approvers are told apart. */
export interface Party {
  keyId: string;
  /** Whether it can decide on calls now. */
  mayReview: boolean;
  /** The keys that it comes from. */
  makerIds: string[];
  /** The person that it acts for, or who made it. The id stays when they are erased. */
  personId: string | null;
  person: Person | null;
}

export const isReviewer = ({ roles }: Person): boolean => roles.some((role) => role !== 'agent');

/** Two keys that one key made are different parties, since nothing says who holds them. */
export function isSameParty(one: Party, other: Party): boolean {
  return (
    one.keyId === other.keyId ||
    mayHaveMade(other, one) ||
    mayHaveMade(one, other) ||
    (one.personId !== null && one.personId === other.personId)
  );
}

@Injectable()
export class Parties {
  private readonly byTenantAndKey: Cache<Party>;

  constructor(
    private readonly database: Database,
    caches: Caches,
  ) {
    this.byTenantAndKey = caches.create('parties', (path) => {
      const [tenantId = '', keyId = ''] = path.split('/');
      return this.read(tenantId, keyId);
    });
  }

  /** May be some seconds old, so it serves only to show things. */
  findCached(tenantId: string, keyId: string): Promise<Party> {
    return this.byTenantAndKey.get(`${tenantId}/${keyId}`);
  }

  read(tenantId: string, keyId: string): Promise<Party> {
    return this.database.inTenant(tenantId, async (tx) => {
      const key = await tx.apiKey.findFirst({ where: { id: keyId } });
      if (!key) return { keyId, mayReview: false, makerIds: [], personId: null, person: null };
      const personId = key.personId ?? key.makerPersonId;
      const person = await findPerson(tx, tenantId, personId);
      // A sub-agent from before makers were recorded still has its root.
      const root = await findRootKey(tx, key);
      const hasReviewingRole = person?.id === keyId ? isReviewer(person) : key.role !== 'agent';
      const makerIds = root ? [...key.makerIds, root.keyId] : key.makerIds;
      return { keyId, mayReview: hasReviewingRole && !findKeyEndTime(key), makerIds, personId, person };
    });
  }
}
