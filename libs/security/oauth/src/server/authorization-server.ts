import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import type Provider from 'oidc-provider';
import { Config, resolvePublicUrl } from '#platform/config';
import { hasShortHost, HOUR_MS, MAX_HOST_CHARS, PLATFORM_TENANT, Problem } from '#shared/contracts';
import { Gate } from '#platform/egress';
import { Keyring } from '#platform/keyring';
import { RollingLimits } from '#platform/redis';
import { Keys, SignInTokens } from '#security/identity';
import { findClientAddress } from './client-address.js';
import { MCP_SCOPE, OAUTH_ROUTES } from './metadata.js';
import { OAuthRecords } from './records.js';

/** Anyone may make these requests, and each stores a row. The figures multiply `maxRegistrations`. */
const LIMIT_FACTORS = new Map([
  [OAUTH_ROUTES.registration, 1],
  [OAUTH_ROUTES.authorization, 10],
]);
/** All addresses together may make this many times one address's requests. */
const ADDRESSES_AT_LIMIT = 20;

/** Shows that a request for consent began in this browser, so that nobody can be sent the page of another's request. */
export const consentCookieName = (requestId: string): string => `skillyard_consent_${requestId}`;

/** The OAuth server that MCP clients get their tokens from. Its library is loaded at first use. */
@Injectable()
export class AuthorizationServer {
  private providerPromise?: Promise<Provider>;

  constructor(
    private readonly config: Config,
    private readonly gate: Gate,
    private readonly keyring: Keyring,
    private readonly limits: RollingLimits,
    private readonly keys: Keys,
    private readonly signInTokens: SignInTokens,
    private readonly records: OAuthRecords,
  ) {}

  load(): Promise<Provider> {
    return (this.providerPromise ??= this.create().catch((error: unknown) => {
      this.providerPromise = undefined;
      throw error;
    }));
  }

  /** Throws a `Problem` only before anything is sent. */
  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const publicUrl = new URL(resolvePublicUrl(this.config));
    const url = new URL(request.url ?? '', publicUrl);
    // The library ignores a slash at the end, so the limits must too.
    url.pathname = url.pathname.replace(/(?<=[^/])\/+$/, '');
    await this.takeLimit(url.pathname, findClientAddress(request, this.config.trustProxy));
    for (const name of ['redirect_uri', 'resource']) {
      if (!url.searchParams.getAll(name).every(hasShortHost))
        throw new Problem(
          'invalid_request',
          `${name} must have a host of at most ${MAX_HOST_CHARS} characters.`,
        );
    }
    const provider = await this.load();
    // The consent page decides what is granted, whatever scope a client names or leaves out.
    if (url.pathname === OAUTH_ROUTES.authorization) url.searchParams.set('scope', MCP_SCOPE);
    request.url = url.pathname + url.search;
    // The library builds its addresses, and marks cookies as secure, by these.
    Object.assign(request.headers, {
      'x-forwarded-host': publicUrl.host,
      'x-forwarded-proto': publicUrl.protocol.slice(0, -1),
    });
    await provider.callback()(request, response);
  }

  private async takeLimit(path: string, address: string): Promise<void> {
    const allowance = (LIMIT_FACTORS.get(path) ?? 0) * this.config.maxRegistrations;
    if (allowance === 0) return;
    const limits = [
      { bucket: path, allowance: allowance * ADDRESSES_AT_LIMIT, windowMs: HOUR_MS },
      { bucket: `${path}:${address}`, allowance, windowMs: HOUR_MS },
    ];
    const refusal = await this.limits.take(PLATFORM_TENANT, limits, randomUUID(), () => Promise.resolve([]));
    if (!refusal) return;
    const retryAfter = Math.max(1, Math.ceil(refusal.waitMs / 1000));
    throw new Problem('rate_limited', `There were too many such requests. Try again in ${retryAfter} s.`, {
      retryAfter,
    });
  }

  private async create(): Promise<Provider> {
    const { createProvider } = await import('./provider.js');
    const { config, gate, keys, signInTokens, records } = this;
    return createProvider({
      ...{ config, gate, keys, signInTokens, records },
      cookieKey: await this.keyring.key(PLATFORM_TENANT, 'oauth cookies'),
      beginConsent(ctx, { uid, exp }) {
        const options = {
          path: '/v1/consent',
          expires: new Date(exp * 1000),
          sameSite: 'lax',
          signed: false,
        } as const;
        ctx.cookies.set(consentCookieName(uid), '1', options);
        return `${resolvePublicUrl(config)}/console/consent?request=${uid}`;
      },
    });
  }
}
