import { Injectable } from '@nestjs/common';
import { Problem, type Principal } from '#shared/contracts';
import { hashKey } from './key-rows.js';
import { Keys } from './keys.js';
import { SignInTokens } from './sign-in-tokens.js';
import { JwtAuthenticator } from './sso/jwt-authenticator.js';

const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;

/** Turns whatever follows `Bearer` into a principal. */
@Injectable()
export class BearerAuthenticator {
  constructor(
    private readonly keys: Keys,
    private readonly signInTokens: SignInTokens,
    private readonly jwts: JwtAuthenticator,
  ) {}

  /** Only a JWT needs `tenantSlug`, since every other credential belongs to one tenant. */
  async authenticate(token: string, tenantSlug?: string): Promise<Principal> {
    if (JWT.test(token)) return this.jwts.authenticate(token, tenantSlug);
    const hash = hashKey(token);
    const key = await this.keys.findByHash(hash);
    if (key) return { ...key, credential: { kind: 'key', hash } };
    const principal = await this.signInTokens.authenticateTokenHash(hash);
    if (!principal) throw new Problem('unauthenticated', 'The key is unknown or was revoked.');
    return principal;
  }
}
