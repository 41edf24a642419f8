import { Injectable } from '@nestjs/common';
import type { JWTPayload } from 'jose';
import { Problem, type Person, type Principal, type SsoSettings } from '#shared/contracts';
import { Caches, type Cache } from '#platform/redis';
import { toKeylessRowHash } from '../key-rows.js';
import { Keys } from '../keys.js';
import { findRoles, refuseWithoutRole, readClaims, type Claims } from './claims.js';
import { Issuers, normalizeIssuer } from './issuers.js';
import { People } from './people.js';
import { toRights } from './person-rights.js';
import { SsoProviders, VERIFIED_JWTS } from './providers.js';
import { TenantFinder, type SsoTenant } from './tenant-finder.js';

interface VerifiedToken {
  tenantId: string;
  keyHash: string;
  expiresAt: Date;
  settings: SsoSettings;
  claims: Claims;
  /** The roles that the token's own groups give. */
  roles: Person['roles'];
}

const refuse = (cause: string): Problem => new Problem('unauthenticated', cause);

/** A token has no role that its own groups do not give, and none that its person has lost since. */
function narrowRoles(tokenRoles: Person['roles'], personRoles: Person['roles']): Person['roles'] {
  if (personRoles.includes('admin')) return tokenRoles;
  return tokenRoles.includes('admin') ? personRoles : tokenRoles.filter((role) => personRoles.includes(role));
}

/** A provider's JWTs as bearer tokens. */
@Injectable()
export class JwtAuthenticator {
  /** By `TOKEN SLUG`. Checking a signature costs about as much as the rest of a call. */
  private readonly verifiedTokens: Cache<VerifiedToken>;

  constructor(
    private readonly keys: Keys,
    private readonly tenantFinder: TenantFinder,
    private readonly providers: SsoProviders,
    private readonly issuers: Issuers,
    private readonly people: People,
    caches: Caches,
  ) {
    this.verifiedTokens = caches.create(
      VERIFIED_JWTS,
      (cacheKey) => {
        const [token = '', tenantSlug] = cacheKey.split(' ');
        return this.verify(token, tenantSlug);
      },
      ({ tenantId }) => tenantId,
    );
  }

  async authenticate(token: string, tenantSlug?: string): Promise<Principal> {
    const verifiedToken = await this.verifiedTokens.get(tenantSlug ? `${token} ${tenantSlug}` : token);
    const { expiresAt, settings } = verifiedToken;
    if (expiresAt.getTime() <= Date.now()) throw refuse('The token is refused: it has expired.');
    const principal = await this.keys.findByHash(verifiedToken.keyHash);
    if (!principal?.person) throw refuse('This person was disabled, or has lost their roles.');
    const person = { ...principal.person, roles: narrowRoles(verifiedToken.roles, principal.person.roles) };
    if (person.roles.length === 0) throw refuseWithoutRole(verifiedToken.claims, settings);
    const rights = toRights(person, settings);
    const hasLesserRole = rights.role !== principal.role;
    return { ...principal, ...rights, person, credential: { kind: 'jwt', expiresAt, hasLesserRole } };
  }

  private async verify(token: string, tenantSlug?: string): Promise<VerifiedToken> {
    const tenant = tenantSlug ? await this.tenantFinder.find(tenantSlug) : await this.inferTenant(token);
    const settings = tenant && (await this.providers.findSettings(tenant.id));
    if (!tenant || !settings?.audience) throw refuse('That tenant accepts no JWTs.');
    const payload = await this.issuers.get(tenant.id, settings.issuer).verify(token, settings.audience);
    const expiresAt = new Date(payload.exp * 1000);
    if (expiresAt.getTime() <= Date.now()) throw refuse('The token is refused: it has expired.');
    const claims = readClaims(payload, settings);
    const person = await this.people.recordFromClaims(tenant.id, settings, claims);
    const roles = findRoles({ ...person, groups: claims.groups ?? [] }, settings);
    return {
      tenantId: tenant.id,
      keyHash: toKeylessRowHash(person.id),
      expiresAt,
      settings,
      claims,
      roles,
    };
  }

  private async inferTenant(token: string): Promise<SsoTenant | undefined> {
    const { iss, aud } = await decodeUnverified(token);
    const tenant =
      (await this.tenantFinder.findByIssuerAndAudience(normalizeIssuer(iss), [aud].flat())) ??
      (await this.tenantFinder.find());
    if (!tenant && (await this.tenantFinder.needsSlug()))
      throw refuse('With a JWT, name the tenant in the header "Skillyard-Tenant".');
    return tenant;
  }
}

/** The issuer and audience of a token that is not verified yet. */
async function decodeUnverified(token: string): Promise<Pick<JWTPayload, 'iss' | 'aud'>> {
  const { decodeJwt } = await import('jose');
  try {
    const { iss, aud } = decodeJwt(token);
    return { iss, aud };
  } catch {
    throw refuse('The token is refused: it is not a JWT.');
  }
}
