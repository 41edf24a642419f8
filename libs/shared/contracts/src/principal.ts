import type { JsonObject } from './common.js';
import type { Person, Role } from './identity.js';
import type { Tier } from './tiers.js';

/**
 * What a request presented. A `session` is a browser's sign-in, a `login` the CLI's, and `oauth` an MCP client's
 * access token. `hash` is the hash of the key or token. With `hasLesserRole`, the JWT gives a lesser role than its person has.
 */
export type Credential =
  | { kind: 'key' | 'session' | 'login' | 'oauth'; hash: string }
  | { kind: 'jwt'; expiresAt: Date; hasLesserRole: boolean };

export interface Rights {
  /** The role that the request acts in. A person may hold others. */
  role: Role;
  maxTier: Tier;
  /** Globs of the tools that may be called; null for all. */
  tools: string[] | null;
  /** The one end user that the principal is fixed to, or null if it may act for any. */
  user: string | null;
  expiresAt: Date | null;
}

/** Whoever a request or a call acts for. */
export interface Principal extends Rights {
  tenantId: string;
  /** A key's id, or a person's, which is the same through all their sessions and tokens. */
  keyId: string;
  /** The key's name, or the person's email or subject. */
  name: string;
  /** Null for work that outlives its request. */
  credential: Credential | null;
  /** Also set for a person's grants and sub-agents, but not for a key that they made. */
  person: Person | null;
  /** For a key: the person who made it, themselves or through other keys. */
  maker: Person | null;
  /** For a sub-agent: the key at the root of its chain of creators. Policy treats the sub-agent as that key. */
  root?: Pick<Principal, 'keyId' | 'name' | 'maxTier'>;
}

/** How a principal appears in the audit chain. */
export function actorName({ role, keyId }: Principal): string {
  return role === 'operator' ? 'operator' : `key:${keyId}`;
}

/** The key's id in an `actorName`. */
export function findActorKey(actor: string | null): string | undefined {
  return actor?.match(/^key:([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/)?.[1];
}

type PersonIdentity = Pick<Person, 'id' | 'email' | 'emailVerified'>;

/** The details that name the people behind an audit entry's actor. */
export function toPeopleDetails({
  person,
  maker,
}: Record<'person' | 'maker', PersonIdentity | null>): JsonObject {
  const pick = ({ id, email, emailVerified }: PersonIdentity): PersonIdentity => ({
    id,
    email,
    emailVerified,
  });
  if (person) return { person: pick(person) };
  return maker ? { keyMaker: pick(maker) } : {};
}
