import { z } from 'zod';
import {
  asObject,
  hasVerifiedEmail,
  matchGroups,
  labelSchema,
  normalizeEmail,
  Problem,
  roleSchema,
  type JsonObject,
  type Person,
  type SsoSettings,
} from '#shared/contracts';

const MAX_GROUPS = 1000;
const subjectSchema = z.string().regex(/^[^\p{Cc}\p{Cs}]{1,255}$/u);

/** What one token says of a person. A field is undefined where the token is silent. */
export interface Claims {
  subject: string;
  email?: string;
  emailVerified?: boolean;
  groups?: string[];
  issuedAt: Date;
}

/** Entra ID's `sub` differs for each application, and the `sub` of Okta's access tokens is the login name. */
function readSubject({ sub, oid, tid, uid, cid }: JsonObject): string {
  const subject = subjectSchema.safeParse((tid && oid) || (cid && uid) || sub).data;
  if (!subject) throw new Problem('unauthenticated', 'The token names no subject.');
  return subject;
}

/** Entra ID has `xms_edov` in place of `email_verified`, and some providers send either as text. */
function readEmailVerified({ email_verified, xms_edov }: JsonObject): boolean | undefined {
  const claim = email_verified ?? xms_edov;
  return claim === undefined ? undefined : [true, 'true', '1', 1].includes(claim as boolean);
}

/** A claim's own name may hold dots, as a URL does. */
function readPath(token: JsonObject, path: string): unknown {
  const readField = (value: unknown, name: string): unknown =>
    Object.hasOwn(asObject(value), name) ? asObject(value)[name] : undefined;
  return readField(token, path) ?? path.split('.').reduce(readField, token);
}

/** A member of `/parent/child` is a member of `/parent` too. */
function addWithParents(groups: Set<string>, group: string): void {
  // Whatever is in the set has its parents there already.
  for (let name = group; name && !groups.has(name);) {
    groups.add(name);
    name = name.startsWith('/') ? name.slice(0, name.lastIndexOf('/')) : '';
  }
}

function tooManyGroups(): Problem {
  return new Problem(
    'forbidden',
    'This person is in too many groups for a token. Have the provider send only the groups that are assigned to Skillyard.',
  );
}

function readGroups(token: JsonObject, claimPath: string): string[] | undefined {
  const value = readPath(token, claimPath);
  if (value == null) {
    // Entra ID's two ways of saying that it left the groups out.
    if (claimPath in asObject(token._claim_names) || (claimPath === 'groups' && token.hasgroups))
      throw tooManyGroups();
    return undefined;
  }
  const listedGroups: unknown[] = [value].flat();
  if (listedGroups.length > MAX_GROUPS) throw tooManyGroups();
  const groups = new Set<string>();
  for (const group of listedGroups) {
    addWithParents(groups, labelSchema.safeParse(group).data ?? '');
    if (groups.size > MAX_GROUPS) throw tooManyGroups();
  }
  return [...groups].sort();
}

export function readClaims(token: JsonObject, { groupsClaim = 'groups' }: SsoSettings): Claims {
  const email = labelSchema.safeParse(token.email).data;
  const emailVerified = readEmailVerified(token);
  return {
    subject: readSubject(token),
    email: email && normalizeEmail(email),
    emailVerified,
    groups: groupsClaim === 'email' && !emailVerified ? [] : readGroups(token, groupsClaim),
    issuedAt: new Date(
      typeof token.iat === 'number' ? Math.max(0, Math.min(token.iat * 1000, Date.now())) : Date.now(),
    ),
  };
}

export function findRoles(
  person: Pick<Person, 'groups' | 'email' | 'emailVerified'>,
  { roles }: SsoSettings,
): Person['roles'] {
  const isInGroup = matchGroups(person);
  const heldRoles = Object.entries(roles)
    .filter(([name]) => isInGroup(name) || hasVerifiedEmail(person, name))
    .map(([, role]) => role);
  return roleSchema.options.filter((role) => heldRoles.includes(role));
}

export function refuseWithoutRole({ groups }: Claims, { groupsClaim = 'groups' }: SsoSettings): Problem {
  const cause = groups?.length
    ? 'None of their groups gives one.'
    : `The provider sent no groups in "${groupsClaim}".`;
  return new Problem('forbidden', `This person has no role here. ${cause}`);
}
