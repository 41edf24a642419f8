import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { Config, resolvePublicUrl } from '#platform/config';
import {
  actorName,
  notFound,
  parseStored,
  ssoSettingsSchema,
  type NewSso,
  type Precondition,
  type Principal,
  type Sso,
  type SsoSettings,
} from '#shared/contracts';
import { Database, type SsoProvider, type Transaction } from '#platform/database';
import { declareNoEvents } from '#platform/events';
import { Keyring } from '#platform/keyring';
import { Caches, type Cache } from '#platform/redis';
import { rereadRights } from '../key-rows.js';
import { SSO_TENANTS, Tenants } from '../tenants.js';
import { Issuers } from './issuers.js';
import { People } from './people.js';
import { lockSettings, readSettings } from './stored-settings.js';

/** The cache in `JwtAuthenticator`, which new settings outdate. */
export const VERIFIED_JWTS = 'verified jwts';

const SECRET_CONTEXT = 'sso client secret';
/** A change of roles rewrites every person that it concerns. */
const SAVE_TIMEOUT_MS = 120_000;

function toSso(row: SsoProvider, redirectUri: string): Sso {
  return {
    ...parseStored(ssoSettingsSchema, row.settings),
    hasClientSecret: row.encryptedSecret !== null,
    redirectUri,
    updatedAt: row.updatedAt.toISOString(),
  };
}

export function listSsoWarnings({ issuer, roles }: SsoSettings): string[] {
  return [
    ...(Object.keys(roles).length === 0 ? ['roles: no group has a role, so nobody can sign in.'] : []),
    ...(/^http:\/\/(?!(localhost|127\.0\.0\.1|\[::1\])([:/]|$))/.test(issuer)
      ? ['issuer: without https, whoever is on the way to the provider can sign in as anyone.']
      : []),
  ];
}

/** Each tenant's OpenID Connect provider. */
@Injectable()
export class SsoProviders {
  private readonly byTenant: Cache<SsoSettings | undefined>;

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly tenants: Tenants,
    private readonly issuers: Issuers,
    private readonly people: People,
    private readonly caches: Caches,
  ) {
    this.byTenant = caches.create('sso', (tenantId) => database.inTenant(tenantId, readSettings));
  }

  findSettings(tenantId: string): Promise<SsoSettings | undefined> {
    return this.byTenant.get(tenantId);
  }

  /** Each tenant has its own, so that one tenant's provider cannot be sent a code of another's. */
  async buildRedirectUri(tenantId: string): Promise<string> {
    return `${resolvePublicUrl(this.config)}/sso/${(await this.tenants.get(tenantId)).slug}/callback`;
  }

  async get(tenantId: string): Promise<Sso> {
    const row = await this.database.inTenant(tenantId, (tx) => tx.ssoProvider.findFirst());
    if (!row) throw notFound('provider');
    return toSso(row, await this.buildRedirectUri(tenantId));
  }

  /** The settings and the secret from one read, so that a secret never goes to the provider that replaced its own. */
  async readClient(tenantId: string): Promise<{ settings: SsoSettings; secret?: string }> {
    const row = await this.database.inTenant(tenantId, (tx) => tx.ssoProvider.findFirst());
    if (!row) throw notFound('provider');
    const secret =
      row.encryptedSecret && (await this.keyring.decrypt(tenantId, SECRET_CONTEXT, row.encryptedSecret));
    return { settings: parseStored(ssoSettingsSchema, row.settings), secret: secret ?? undefined };
  }

  /** Only a new issuer is contacted, so that roles can be changed while the provider is down. */
  async set(
    admin: Principal,
    { clientSecret, ...settings }: NewSso,
    precondition?: Precondition,
  ): Promise<Sso> {
    const { tenantId } = admin;
    if ((await this.findSettings(tenantId))?.issuer !== settings.issuer)
      await this.issuers.connect(tenantId, settings.issuer);
    const newEncryptedSecret = clientSecret
      ? await this.keyring.encrypt(tenantId, SECRET_CONTEXT, clientSecret)
      : null;
    const row = await this.changeSettings(admin, settings, precondition, async (tx, oldSettings) => {
      const isSameClient =
        oldSettings?.issuer === settings.issuer && oldSettings.clientId === settings.clientId;
      const keepsSecret = clientSecret === undefined && isSameClient;
      const fields = {
        settings: JSON.stringify(settings),
        ...(!keepsSecret && { encryptedSecret: newEncryptedSecret }),
      };
      await recordAudit(tx, { tenantId, actor: actorName(admin), action: 'sso.set', details: settings });
      return tx.ssoProvider.upsert({ where: { tenantId }, create: { tenantId, ...fields }, update: fields });
    });
    return toSso(row, await this.buildRedirectUri(tenantId));
  }

  async remove(admin: Principal, precondition?: Precondition): Promise<void> {
    const { tenantId } = admin;
    await this.changeSettings(admin, undefined, precondition, async (tx) => {
      if ((await tx.ssoProvider.deleteMany()).count === 0) throw notFound('provider');
      await recordAudit(tx, { tenantId, actor: actorName(admin), action: 'sso.removed' });
    });
  }

  private async changeSettings<Result>(
    admin: Principal,
    newSettings: SsoSettings | undefined,
    precondition: Precondition | undefined,
    write: (tx: Transaction, oldSettings?: SsoSettings) => Promise<Result>,
  ): Promise<Result> {
    const { tenantId } = admin;
    const redirectUri = await this.buildRedirectUri(tenantId);
    const work = async (tx: Transaction): Promise<Result> => {
      await declareNoEvents(tx);
      const oldSettings = await lockSettings(tx);
      await rereadRights(tx, admin);
      const row = await tx.ssoProvider.findFirst();
      precondition?.(row ? toSso(row, redirectUri) : undefined);
      await this.people.reassignRoles(tx, oldSettings, newSettings);
      return write(tx, oldSettings);
    };
    const result = await this.database.inTenant(tenantId, work, SAVE_TIMEOUT_MS);
    this.byTenant.invalidate(tenantId);
    this.caches.invalidate(SSO_TENANTS);
    this.caches.invalidateTenant(VERIFIED_JWTS, tenantId);
    this.people.forgetRights(tenantId);
    return result;
  }
}
