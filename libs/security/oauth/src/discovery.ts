import type { AuthorizationServerMetadata, FetchLike } from '@modelcontextprotocol/client';
import { Injectable } from '@nestjs/common';
import { Config, resolvePublicUrl } from '#platform/config';
import { Database } from '#platform/database';
import { Gate, readBody, type EgressRights } from '#platform/egress';
import {
  asObject,
  errorMessage,
  hasShortHost,
  httpUrlSchema,
  KIB,
  MAX_HOST_CHARS,
  Problem,
  type ClientMetadata,
  type DeclaredSecret,
  type OAuthScheme,
} from '#shared/contracts';
import { Vault } from '#security/vault';
import { AuthorizationCodeFlow } from './authorization-code-flow.js';

export const CLIENT_METADATA_PATH = 'oauth/client.json';

const MAX_ERROR_CHARS = 500;
const MAX_METADATA_BYTES = 128 * KIB;

interface ProtectedServer {
  tenantId: string;
  url: string;
  /** The secret that is to hold the OAuth client. */
  secret: string;
  /** The server's 401. */
  challenge: Response;
  egress: EgressRights;
}

export interface DiscoveredAuth {
  auth: OAuthScheme;
  secret: DeclaredSecret;
}

/** The SDK parses the addresses in a document, each of which is a field or an item of one. */
async function assertShortHosts(response: Response): Promise<void> {
  const fields = Object.values(asObject(await response.json().catch(() => undefined)));
  if (fields.flat().some((value) => typeof value === 'string' && !hasShortHost(value)))
    throw new Error(`its metadata names a host of over ${MAX_HOST_CHARS} characters.`);
}

/** Finds an MCP server's OAuth provider from its metadata, and gets the tenant a client there. */
@Injectable()
export class OAuthDiscovery {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly gate: Gate,
    private readonly vault: Vault,
    private readonly codeFlow: AuthorizationCodeFlow,
  ) {}

  /** What Skillyard says of itself as a client, in its metadata document and when it registers. */
  get clientMetadata(): ClientMetadata {
    return {
      client_id: `${resolvePublicUrl(this.config)}/${CLIENT_METADATA_PATH}`,
      client_name: 'Skillyard',
      redirect_uris: [this.codeFlow.redirectUri],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    };
  }

  /** Undefined if the server publishes no OAuth metadata. */
  async discover(server: ProtectedServer): Promise<DiscoveredAuth | undefined> {
    try {
      return await this.findAndRegister(server);
    } catch (error) {
      if (error instanceof Problem) throw error;
      const cause = errorMessage(error).slice(0, MAX_ERROR_CHARS);
      throw new Problem('upstream_failed', `The MCP server's OAuth provider could not be used: ${cause}`);
    }
  }

  private async findAndRegister(server: ProtectedServer): Promise<DiscoveredAuth | undefined> {
    const { tenantId, url, secret: name } = server;
    const sdk = await import('@modelcontextprotocol/client');
    const { resourceMetadataUrl, scope } = sdk.extractWWWAuthenticateParams(server.challenge);
    const { authorizationServerMetadata: provider, resourceMetadata } = await sdk.discoverOAuthServerInfo(
      url,
      {
        resourceMetadataUrl,
        fetchFn: this.createFetch(server.egress),
      },
    );
    if (!provider) return undefined;
    const resource = resourceMetadata?.resource ?? url;
    // Without this check, a server could collect tokens that are meant for another.
    if (!sdk.checkResourceAllowed({ requestedResource: url, configuredResource: resource }))
      throw new Error(`its metadata is for another server, ${resource}.`);
    const wantedScopes = scope?.split(' ') ?? resourceMetadata?.scopes_supported ?? [];
    const offlineScopes =
      wantedScopes.length > 0 && provider.scopes_supported?.includes('offline_access')
        ? ['offline_access']
        : [];
    const auth: OAuthScheme = {
      type: 'oauth2',
      secret: name,
      authorizeUrl: httpUrlSchema.parse(provider.authorization_endpoint),
      tokenUrl: httpUrlSchema.parse(provider.token_endpoint),
      scopes: [...new Set([...wantedScopes, ...offlineScopes])],
      resource,
      issuer: provider.issuer,
    };
    const hosts = [...new Set([url, auth.tokenUrl].map((address) => new URL(address).host))];
    if (!(await this.vault.find(tenantId, name, null))) {
      const value = await this.obtainClient(provider, server);
      const storeSecret = await this.vault.prepare(tenantId, 'installer', name, {
        value,
        hosts,
        inBody: false,
        expose: false,
      });
      await this.database.inTenant(tenantId, storeSecret);
    }
    return { auth, secret: { name, hosts, optional: true } };
  }

  /** The client as its secret holds it. */
  private async obtainClient(
    provider: AuthorizationServerMetadata,
    { secret, url, egress }: ProtectedServer,
  ): Promise<string> {
    const { client_id: documentUrl, ...clientMetadata } = this.clientMetadata;
    // A provider reads only a document that is served over HTTPS.
    if (provider.client_id_metadata_document_supported && documentUrl.startsWith('https:'))
      return encodeURIComponent(documentUrl);
    if (!provider.registration_endpoint) {
      const hosts = [url, provider.token_endpoint]
        .map((address) => `--host ${new URL(address).host}`)
        .join(' ');
      throw new Problem(
        'secret_missing',
        `${provider.issuer} does not register clients by itself. Register one there with the redirect address ${this.codeFlow.redirectUri}, and set it as ID:SECRET with: skillyard secret set ${secret} ${hosts}`,
      );
    }
    const { registerClient } = await import('@modelcontextprotocol/client');
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- most providers offer nothing else yet
    const client = await registerClient(provider.issuer, {
      metadata: provider,
      clientMetadata,
      fetchFn: this.createFetch(egress),
    });
    return [encodeURIComponent(client.client_id), client.client_secret].filter(Boolean).join(':');
  }

  private createFetch(egress: EgressRights): FetchLike {
    return async (url, init = {}) => {
      const response = await this.gate.fetch(url, { ...init, signal: egress.signal }, egress);
      const { bytes, truncated } = await readBody(response, MAX_METADATA_BYTES);
      if (response.ok && truncated) throw new Error(`its metadata is over ${MAX_METADATA_BYTES} bytes.`);
      const reply = new Response(bytes.length > 0 ? bytes : null, response);
      if (reply.ok) await assertShortHosts(reply.clone());
      return reply;
    };
  }
}
