// The console imports this, so this file loads no schema.
import type { JsonObject } from './common.js';
import type { Person } from './identity.js';

/** The email of the person that an audit entry names as its actor. */
export function findAuditPerson(details: JsonObject): string | undefined {
  const { email, emailVerified } = (details.person ?? {}) as Partial<Person>;
  if (typeof email !== 'string') return undefined;
  return emailVerified ? email : `${email} (unverified)`;
}
