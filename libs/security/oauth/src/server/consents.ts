import { Injectable } from '@nestjs/common';
import type { Client, Interaction, InteractionResults } from 'oidc-provider';
import { Config } from '#platform/config';
import {
  DAY_MS,
  Problem,
  type Consent,
  type ConsentRequest,
  type Key,
  type Principal,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { deriveKey, isPerson, narrowRights, SsoProviders } from '#security/identity';
import { AuthorizationServer, consentCookieName } from './authorization-server.js';
import { formatGrantId } from './grant-id.js';
import { MCP_SCOPE } from './metadata.js';
import { OAuthRecords } from './records.js';

/** A client keeps its registration, and returns with it when its grant has ended. */
const CLIENT_OUTLIVES_GRANT_MS = 365 * DAY_MS;

type Cookies = Record<string, string | undefined>;

const requestEnded = (): Problem =>
  new Problem(
    'not_found',
    'This request has ended, or began in another browser. Connect again from the client.',
  );

/** A client chooses its name, so the name must not pass for that of another key, in a policy or to a reviewer. */
function toKeyName({ clientName, clientId }: Client): string {
  return `oauth ${clientName?.trim() || clientId}`.slice(0, 100).replace(/[\p{Cc}\p{Cs}]/gu, ' ');
}

/** The consent page's side of an authorization request. */
@Injectable()
export class Consents {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly ssoProviders: SsoProviders,
    private readonly server: AuthorizationServer,
    private readonly records: OAuthRecords,
  ) {}

  async describe(caller: Principal, requestId: string, cookies: Cookies): Promise<ConsentRequest> {
    const { interaction, client } = await this.findRequest(caller, requestId, cookies);
    return {
      clientId: client.clientId,
      clientName: client.clientName ?? null,
      redirectUri: String(interaction.params.redirect_uri),
      grantDays: this.config.grantDays,
    };
  }

  /** Gives where the browser goes next, and the grant's key if there is one. */
  async decide(caller: Principal, consent: Consent, cookies: Cookies): Promise<{ url: string; key?: Key }> {
    const { interaction, client } = await this.findRequest(caller, consent.request, cookies);
    const granted = consent.allow ? await this.grant(caller, consent, interaction, client) : undefined;
    interaction.result = granted?.result ?? {
      error: 'access_denied',
      error_description: 'Consent was refused.',
    };
    await interaction.persist();
    return { url: interaction.returnTo, key: granted?.key };
  }

  private async grant(
    caller: Principal,
    { maxTier, tools }: Consent,
    { params }: Interaction,
    client: Client,
  ): Promise<{ key: Key; result: InteractionResults }> {
    const { tenantId, person } = caller;
    const { clientId } = client;
    const endsAt = Math.min(
      Date.now() + this.config.grantDays * DAY_MS,
      caller.expiresAt?.getTime() ?? Infinity,
    );
    const rights = narrowRights(caller, {
      ...{ maxTier, tools },
      name: toKeyName(client),
      role: 'agent',
      user: person?.user,
      expiresAt: new Date(endsAt).toISOString(),
    });
    const key = await this.database.inTenant(tenantId, (tx) =>
      deriveKey(tx, caller, { ...rights, clientId, parentId: person?.id }),
    );
    const accountId = formatGrantId(tenantId, key.id);
    const grant = new (await this.server.load()).Grant({ accountId, clientId });
    grant.jti = accountId;
    for (const resource of [params.resource].flat()) grant.addResourceScope(String(resource), MCP_SCOPE);
    await this.records.keepUntil('Client', clientId, new Date(endsAt + CLIENT_OUTLIVES_GRANT_MS));
    return {
      key,
      result: { login: { accountId, remember: false }, consent: { grantId: await grant.save() } },
    };
  }

  private async findRequest(
    caller: Principal,
    requestId: string,
    cookies: Cookies,
  ): Promise<{ interaction: Interaction; client: Client }> {
    if (!cookies[consentCookieName(requestId)]) throw requestEnded();
    await this.assertMayConsent(caller);
    const provider = await this.server.load();
    const interaction = await provider.Interaction.find(requestId);
    const client = interaction && (await provider.Client.find(String(interaction.params.client_id)));
    if (!interaction || interaction.result || !client) throw requestEnded();
    return { interaction, client };
  }

  private async assertMayConsent(caller: Principal): Promise<void> {
    if (await this.ssoProviders.findSettings(caller.tenantId)) {
      // A JWT is short-lived, and must not be traded for a grant that lasts.
      if (isPerson(caller) && caller.credential?.kind !== 'jwt') return;
      throw new Problem(
        'forbidden',
        'This tenant has single sign-on, so sign in through it to connect a client.',
      );
    }
    if (caller.role !== 'admin') throw new Problem('forbidden', 'Only an admin may connect a client.');
  }
}
