import Provider, { errors, type Adapter, type AdapterPayload } from 'oidc-provider';
import type { Keys, SignInTokens } from '#security/identity';
import { hasShortHost } from '#shared/contracts';
import { parseGrantId } from './grant-id.js';
import type { OAuthRecords } from './records.js';

/** A client that nobody consents to is gone after this. */
const UNUSED_CLIENT_SECONDS = 24 * 3600;

export interface Stores {
  records: OAuthRecords;
  keys: Keys;
  signInTokens: SignInTokens;
}

/** Stores one kind of the library's models. */
export class RecordAdapter implements Adapter {
  constructor(
    private readonly kind: string,
    private readonly stores: Stores,
  ) {}

  async upsert(id: string, payload: AdapterPayload, lifetimeSeconds = UNUSED_CLIENT_SECONDS): Promise<void> {
    // With no session to remember an earlier consent, every request shows the consent page.
    if (this.kind === 'Session') return;
    const expiresAt = new Date(Date.now() + lifetimeSeconds * 1000);
    await this.stores.records.save(this.kind, id, payload, expiresAt);
    if (this.kind === 'AccessToken')
      await this.stores.signInTokens.addAccessToken(...parseGrantId(payload.grantId), {
        token: id,
        expiresAt,
      });
  }

  async find(id: string): Promise<AdapterPayload | undefined> {
    // The library parses the id of an unknown client as an address.
    if (this.kind === 'Client' && !hasShortHost(id))
      throw new errors.InvalidClient('client_id has too long a host');
    return this.stores.records.find(this.kind, id);
  }

  /** The library has checked for an earlier use already. This catches two uses at the same moment. */
  async consume(id: string): Promise<void> {
    if (await this.stores.records.consume(this.kind, id)) return;
    await this.endGrant((await this.find(id))?.grantId);
    throw new errors.InvalidGrant('already used');
  }

  async destroy(id: string): Promise<void> {
    if (this.kind === 'Grant') await this.endGrant(id);
    await this.stores.records.remove(this.kind, id);
  }

  /** Every use of a token checks its grant's key, so the tokens themselves are left to expire. */
  revokeByGrantId(): Promise<void> {
    return Promise.resolve();
  }

  findByUid(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  findByUserCode(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  private async endGrant(id?: string): Promise<void> {
    const { keys } = this.stores;
    const [tenantId, keyId] = parseGrantId(id);
    if (id && (await keys.findCurrent(tenantId, keyId)))
      await keys.revoke(tenantId, keyId, { actor: 'oauth', cause: describeRevocationCause() });
  }
}

function describeRevocationCause(): string {
  const isRevocation = Provider.ctx?.oidc.route === 'revocation';
  return isRevocation ? 'Its client gave it up.' : 'A code or refresh token was used twice.';
}
