import { hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { actorName, HOUR_MS, Problem, type LoginCode, type Principal } from '#shared/contracts';
import { Database, type SignIn } from '#platform/database';
import { Caches, type Cache } from '#platform/redis';
import { hashKey, toKeylessRowHash } from './key-rows.js';
import { Keys } from './keys.js';

/** A browser trades a link for a session, and the CLI trades a code for a login. */
const LIFETIME_MS = { link: 5 * 60_000, session: 12 * HOUR_MS, code: 60_000, login: 12 * HOUR_MS };
type IssuedSignInKind = keyof typeof LIFETIME_MS;

export interface SignInToken {
  token: string;
  expiresAt: Date;
}

const sessionEnded = (): Problem => new Problem('unauthenticated', 'The session has ended. Sign in again.');

/** A cookie cannot be traded for another, so that no session prolongs itself. */
function requireSessionOwnerHash({ credential, keyId }: Principal): string {
  if (credential?.kind === 'key') return credential.hash;
  if (credential?.kind === 'login') return toKeylessRowHash(keyId);
  throw new Problem('unauthenticated', 'This takes a key, or the token of "skillyard login".');
}

/** Tokens that stand for a key or a person, who is checked on every use. So a session ends with its key. */
@Injectable()
export class SignInTokens {
  private readonly bearerSignIns: Cache<SignIn | null>;

  constructor(
    private readonly database: Database,
    private readonly keys: Keys,
    caches: Caches,
  ) {
    this.bearerSignIns = caches.create(
      'bearer tokens',
      (tokenHash) =>
        database.allTenants.prisma.signIn.findUnique({
          where: { tokenHash, kind: { in: ['login', 'oauth'] } },
        }),
      (signIn) => signIn?.tenantId,
    );
  }

  /** Opens a console session, and returns its cookie's token. */
  openSession(principal: Principal): Promise<SignInToken> {
    return this.issue('session', requireSessionOwnerHash(principal));
  }

  /** A token that `redeemLink` trades for a session, so that the key itself stays out of URLs. */
  issueLink(principal: Principal): Promise<SignInToken> {
    return this.issue('link', requireSessionOwnerHash(principal));
  }

  /** For a person whom the provider has just signed in: a link, or with a PKCE challenge a code. */
  issueSsoLinkOrCode(personId: string, pkceChallenge?: string): Promise<SignInToken> {
    return this.issue(pkceChallenge ? 'code' : 'link', toKeylessRowHash(personId), pkceChallenge);
  }

  async redeemLink(token: string): Promise<SignInToken> {
    return this.issue('session', await this.consumeToken('link', token));
  }

  async redeemCode({ code, verifier }: LoginCode): Promise<SignInToken> {
    return this.issue('login', await this.consumeToken('code', code + hash('sha256', verifier, 'base64url')));
  }

  /** Lets an OAuth access token stand for its grant. */
  async addAccessToken(tenantId: string, grantId: string, { token, expiresAt }: SignInToken): Promise<void> {
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.signIn.deleteMany({ where: { expiresAt: { lt: new Date() } } });
      await tx.signIn.create({
        data: {
          tenantId,
          tokenHash: hashKey(token),
          kind: 'oauth',
          keyHash: toKeylessRowHash(grantId),
          expiresAt,
        },
      });
    });
  }

  async authenticateCookie(token: string): Promise<Principal> {
    const signIn = await this.database.allTenants.prisma.signIn.findUnique({
      where: { tokenHash: hashKey(token), kind: 'session' },
    });
    if (!signIn) throw sessionEnded();
    return this.resolvePrincipal(signIn);
  }

  /** Undefined if no login or access token has this hash. Throws if the token or its key has ended. */
  async authenticateTokenHash(tokenHash: string): Promise<Principal | undefined> {
    const signIn = await this.bearerSignIns.get(tokenHash);
    return signIn ? this.resolvePrincipal(signIn) : undefined;
  }

  async signOut({ tenantId, credential }: Principal): Promise<void> {
    if (credential?.kind !== 'session' && credential?.kind !== 'login') return;
    await this.database.inTenant(tenantId, (tx) =>
      tx.signIn.deleteMany({ where: { tokenHash: credential.hash } }),
    );
    this.bearerSignIns.invalidate(credential.hash);
  }

  /** Forgets a tenant's cached sign-ins, after some were deleted. */
  invalidateTenant(tenantId: string): void {
    this.bearerSignIns.invalidateTenant(tenantId);
  }

  private async resolvePrincipal({ kind, tokenHash, keyHash, expiresAt }: SignIn): Promise<Principal> {
    const principal = expiresAt.getTime() > Date.now() && (await this.keys.findByHash(keyHash));
    if (!principal) throw sessionEnded();
    return { ...principal, credential: { kind: kind as 'session' | 'login' | 'oauth', hash: tokenHash } };
  }

  /** Returns the hash of the key that the token stood for. */
  private async consumeToken(kind: IssuedSignInKind, token: string): Promise<string> {
    const [consumedRow] = await this.database.allTenants.prisma.$queryRaw<{ keyHash: string }[]>`
      DELETE FROM sign_ins WHERE token_hash = ${hashKey(token)} AND kind = ${kind} AND expires_at > now()
      RETURNING key_hash AS "keyHash"`;
    if (!consumedRow)
      throw new Problem('unauthenticated', `This sign-in ${kind} was already used or has expired.`);
    return consumedRow.keyHash;
  }

  private async issue(kind: IssuedSignInKind, keyHash: string, pkceChallenge = ''): Promise<SignInToken> {
    const principal = await this.keys.findByHash(keyHash);
    if (!principal) throw sessionEnded();
    const { tenantId } = principal;
    const token = randomBytes(32).toString('base64url');
    const expiresAt = new Date(Date.now() + LIFETIME_MS[kind]);
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.signIn.deleteMany({ where: { expiresAt: { lt: new Date() } } });
      await tx.signIn.create({
        data: { tenantId, tokenHash: hashKey(token + pkceChallenge), kind, keyHash, expiresAt },
      });
      if (kind === 'session' || kind === 'login')
        await recordAudit(tx, { tenantId, actor: actorName(principal), action: 'session.opened' });
    });
    return { token, expiresAt };
  }
}
