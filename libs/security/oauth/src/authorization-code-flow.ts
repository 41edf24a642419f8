import { createHmac, hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Config, resolvePublicUrl } from '#platform/config';
import {
  idSchema,
  parseStored,
  Problem,
  type OAuthScheme,
  type OAuthCallback,
  type OAuthLink,
} from '#shared/contracts';
import { Database } from '#platform/database';
import type { EgressRights } from '#platform/egress';
import { Keys } from '#security/identity';
import { Keyring } from '#platform/keyring';
import { secretMissing, Vault } from '#security/vault';
import { OAuthConnections, type ConnectionId } from './connections.js';
import { parseCredentials, TokenClient, type OAuthClientConfig } from './token-client.js';
import { withOfflineAccess } from './provider-quirks.js';

const LINK_LIFE_MS = 3_600_000;

/** What is stored with a link, for the exchange that completes it. */
export interface PendingAuthorization {
  auth: OAuthScheme;
  /** Who asked for the link. */
  actor: string;
  privateHosts?: EgressRights['privateHosts'];
}

const termsSchema: z.ZodType<PendingAuthorization> = z.object({
  auth: z.object({
    type: z.literal('oauth2'),
    secret: z.string(),
    authorizeUrl: z.string().optional(),
    tokenUrl: z.string(),
    scopes: z.array(z.string()),
    resource: z.string().optional(),
    issuer: z.string().optional(),
  }),
  actor: z.string(),
  privateHosts: z.array(z.string()).optional(),
});

/** The authorization code grant. A link's token is also its `state`, and the seed of its PKCE verifier. */
@Injectable()
export class AuthorizationCodeFlow {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly keys: Keys,
    private readonly keyring: Keyring,
    private readonly vault: Vault,
    private readonly tokenClient: TokenClient,
    private readonly connections: OAuthConnections,
  ) {}

  get redirectUri(): string {
    return `${resolvePublicUrl(this.config)}/oauth/callback`;
  }

  get consoleUrl(): string {
    return `${resolvePublicUrl(this.config)}/console/connections`;
  }

  /** A key must still be good, and only an admin's may connect the whole tenant. Only admins install. */
  async mayConnect(tenantId: string, user: string | null, actor: string): Promise<boolean> {
    if (!actor.startsWith('key:')) return true;
    const key = await this.keys.findCurrent(tenantId, actor.slice('key:'.length));
    return user ? key !== undefined : key?.role === 'admin';
  }

  async createLink(tenantId: string, user: string | null, terms: PendingAuthorization): Promise<OAuthLink> {
    const token = `${tenantId}_${randomBytes(24).toString('hex')}`;
    const expiresAt = new Date(Date.now() + LINK_LIFE_MS);
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.oauthLink.deleteMany({ where: { expiresAt: { lt: new Date() } } });
      await tx.oauthLink.create({
        data: {
          tenantId,
          tokenHash: hash('sha256', token),
          name: terms.auth.secret,
          user: user ?? '',
          terms: JSON.stringify(terms),
          expiresAt,
        },
      });
    });
    return {
      url: `${resolvePublicUrl(this.config)}/oauth/connect/${token}`,
      expiresAt: expiresAt.toISOString(),
    };
  }

  /** Where a link sends the browser. */
  async buildAuthorizationUrl(token: string): Promise<string> {
    const { client, verifier } = await this.resolveLink(token);
    const { authorizeUrl = '', scopes, resource } = client.auth;
    const url = withOfflineAccess(authorizeUrl);
    const parameters = {
      response_type: 'code',
      client_id: parseCredentials(client).id,
      redirect_uri: this.redirectUri,
      scope: scopes.join(' '),
      state: token,
      code_challenge: hash('sha256', verifier, 'base64url'),
      code_challenge_method: 'S256',
      resource,
    };
    for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
    return url.href;
  }

  async complete({ state, code, error, iss }: OAuthCallback): Promise<ConnectionId> {
    const { id, client, verifier, terms } = await this.resolveLink(state);
    // RFC 9207: another provider's code must not be sent to this provider.
    if (iss !== undefined && iss !== (client.auth.issuer ?? iss))
      throw new Problem('forbidden', 'The answer came from another provider than the one that was asked.');
    if (!code)
      throw new Problem(
        'forbidden',
        `The provider gave no access (${error ?? 'no code'}). Open the link again to retry.`,
      );
    const parameters = { code, redirect_uri: this.redirectUri, code_verifier: verifier };
    const tokens = await this.tokenClient.request(client, 'authorization_code', parameters, {
      tenantId: id.tenantId,
      privateHosts: terms.privateHosts,
    });
    await this.connections.connect(id, tokens, terms.actor);
    return id;
  }

  private async resolveLink(token: string): Promise<{
    id: ConnectionId;
    client: OAuthClientConfig;
    verifier: string;
    terms: PendingAuthorization;
  }> {
    const claimedTenant = idSchema.safeParse(token.split('_')[0]).data;
    const row =
      claimedTenant &&
      (await this.database.inTenant(claimedTenant, (tx) =>
        tx.oauthLink.findFirst({
          where: { tokenHash: hash('sha256', token), expiresAt: { gt: new Date() } },
        }),
      ));
    if (!row) throw new Problem('not_found', 'This link has expired or was already used. Ask for a new one.');
    const { tenantId, name, user } = row;
    const terms = parseStored(termsSchema, row.terms);
    if (!(await this.mayConnect(tenantId, user, terms.actor)))
      throw new Problem(
        'not_found',
        'The key that asked for this link is no longer valid. Ask for a new one.',
      );
    const secret = await this.vault.find(tenantId, name, user);
    if (!secret) throw secretMissing(name);
    const verifier = createHmac('sha256', await this.keyring.key(tenantId, 'pkce'))
      .update(token)
      .digest('base64url');
    return { id: { tenantId, name, user }, client: { auth: terms.auth, secret }, verifier, terms };
  }
}
