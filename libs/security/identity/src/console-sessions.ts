import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { actorName, Problem, type Principal } from '#shared/contracts';
import { Database } from '#platform/database';
import { hashKey, Keys } from './keys.js';

const LIFETIME_MS = { session: 12 * 3_600_000, link: 5 * 60_000 };

export interface SignInToken {
  token: string;
  expiresAt: Date;
}

/** Browser sign-ins. Each stands for a key that is checked on every use, so a session ends with its key. */
@Injectable()
export class ConsoleSessions {
  constructor(
    private readonly database: Database,
    private readonly keys: Keys,
  ) {}

  open(key: string): Promise<SignInToken> {
    return this.issue('session', hashKey(key));
  }

  /** A token that `redeem` trades for a session, so that the key itself stays out of URLs. */
  link(key: string): Promise<SignInToken> {
    return this.issue('link', hashKey(key));
  }

  async redeem(token: string): Promise<SignInToken> {
    const [link] = await this.database.allTenants.prisma.$queryRaw<{ keyHash: string }[]>`
      DELETE FROM sign_ins WHERE token_hash = ${hashKey(token)} AND kind = 'link' AND expires_at > now()
      RETURNING key_hash AS "keyHash"`;
    if (!link) throw new Problem('unauthenticated', 'This sign-in link was already used or has expired.');
    return this.issue('session', link.keyHash);
  }

  async authenticate(token: string): Promise<Principal> {
    const session = await this.database.allTenants.prisma.signIn.findUnique({
      where: { tokenHash: hashKey(token), kind: 'session', expiresAt: { gt: new Date() } },
    });
    if (!session) throw new Problem('unauthenticated', 'The session has ended. Sign in again.');
    return { ...(await this.keys.authenticateHash(session.keyHash)), sessionHash: session.tokenHash };
  }

  async close(token: string): Promise<void> {
    await this.database.allTenants.prisma.signIn.deleteMany({ where: { tokenHash: hashKey(token) } });
  }

  private async issue(kind: keyof typeof LIFETIME_MS, keyHash: string): Promise<SignInToken> {
    const principal = await this.keys.authenticateHash(keyHash);
    const { tenantId } = principal;
    const token = randomBytes(32).toString('base64url');
    const expiresAt = new Date(Date.now() + LIFETIME_MS[kind]);
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.signIn.deleteMany({ where: { expiresAt: { lt: new Date() } } });
      await tx.signIn.create({ data: { tenantId, tokenHash: hashKey(token), kind, keyHash, expiresAt } });
      if (kind === 'session')
        await recordAudit(tx, { tenantId, actor: actorName(principal), action: 'session.opened' });
    });
    return { token, expiresAt };
  }
}
