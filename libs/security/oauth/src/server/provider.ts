import { generateKeyPairSync } from 'node:crypto';
import Provider, { errors, type ClientMetadata, type Configuration } from 'oidc-provider';
import { resolvePublicUrl, type Config } from '#platform/config';
import { hasShortHost, KIB, PLATFORM_TENANT } from '#shared/contracts';
import type { Gate } from '#platform/egress';
import { log } from '#platform/telemetry';
import { RecordAdapter, type Stores } from './adapter.js';
import { parseGrantId } from './grant-id.js';
import {
  ASSERTION_ALGORITHMS,
  CLIENT_AUTH_METHODS,
  listOwnOrigins,
  MCP_SCOPE,
  OAUTH_ROUTES,
} from './metadata.js';

const ACCESS_TOKEN_SECONDS = 3600;
/** Long enough to sign in on the way. */
const CONSENT_SECONDS = 1800;
const MAX_FETCHED_BYTES = 16 * KIB;

/** Everything else that a client says of itself is dropped, such as scopes and addresses that would be fetched. */
const CLIENT_FIELDS = new Set([
  ...['client_id', 'client_id_issued_at', 'client_secret', 'client_secret_expires_at', 'client_name'],
  ...['redirect_uris', 'grant_types', 'token_endpoint_auth_method', 'token_endpoint_auth_methods_supported'],
  ...['jwks', 'jwks_uri', 'application_type', 'response_types', 'id_token_signed_response_alg'],
  ...['subject_type', 'require_auth_time', 'post_logout_redirect_uris'],
]);

function trimClient(metadata: ClientMetadata): void {
  for (const name of Object.keys(metadata)) if (!CLIENT_FIELDS.has(name)) metadata[name] = undefined;
  if (
    Object.values(metadata)
      .flat()
      .some((value) => typeof value === 'string' && !hasShortHost(value))
  )
    throw new errors.InvalidClientMetadata('an address has too long a host');
  const askedGrantTypes: unknown = metadata.grant_types;
  const wantsRefresh = !Array.isArray(askedGrantTypes) || askedGrantTypes.includes('refresh_token');
  Object.assign(metadata, {
    // The rules for native clients are those of MCP: https, loopback on any port, or an app's own scheme.
    application_type: 'native',
    grant_types: ['authorization_code', ...(wantsRefresh ? ['refresh_token'] : [])],
    response_types: ['code'],
    id_token_signed_response_alg: 'ES256',
  });
}

function describeFeatures(config: Config): Configuration['features'] {
  const off = { enabled: false };
  return {
    ...{
      devInteractions: off,
      dPoP: off,
      pushedAuthorizationRequests: off,
      rpInitiatedLogout: off,
      userinfo: off,
    },
    registration: { enabled: true, issueRegistrationAccessToken: false },
    clientIdMetadataDocument: { enabled: true, ack: 'draft-03' },
    revocation: { enabled: true, allowedPolicy: (_, client, token) => token.clientId === client.clientId },
    resourceIndicators: {
      defaultResource: (_ctx, _client, grantedResources) =>
        grantedResources?.[0] ?? `${resolvePublicUrl(config)}/mcp`,
      useGrantedResource: () => true,
      getResourceServerInfo(_, resource) {
        const [address = ''] = resource.split('?');
        const isOwnResource = listOwnOrigins(config).some(
          (origin) => address.replace(/\/$/, '') === `${origin}/mcp`,
        );
        if (!isOwnResource)
          throw new errors.InvalidTarget(`the resource must be ${resolvePublicUrl(config)}/mcp`);
        return { scope: MCP_SCOPE, accessTokenFormat: 'opaque' };
      },
    },
  };
}

interface ProviderOptions extends Stores {
  config: Config;
  gate: Gate;
  cookieKey: Buffer;
  /** Called as a request for consent begins. Gives the page that asks for it. */
  beginConsent: NonNullable<NonNullable<Configuration['interactions']>['url']>;
}

export function createProvider({
  config,
  gate,
  cookieKey,
  beginConsent,
  ...stores
}: ProviderOptions): Provider {
  const grantSeconds = config.grantDays * 24 * 3600;
  const provider = new Provider(resolvePublicUrl(config), {
    adapter: (kind) => new RecordAdapter(kind, stores),
    routes: OAUTH_ROUTES,
    features: describeFeatures(config),
    responseTypes: ['code'],
    pkce: { required: () => true },
    clientAuthMethods: [...CLIENT_AUTH_METHODS],
    clientDefaults: { grant_types: ['authorization_code', 'refresh_token'] },
    extraClientMetadata: {
      properties: ['trimmed'],
      validator: (_ctx, _name, _value, client) => trimClient(client),
    },
    enabledJWA: { clientAuthSigningAlgValues: [...ASSERTION_ALGORITHMS] },
    // These endpoints take no cookies.
    clientBasedCORS: () => true,
    // The library needs a key for ID tokens, though none is ever issued.
    jwks: { keys: [generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ format: 'jwk' })] },
    cookies: {
      keys: [cookieKey],
      names: {
        session: 'skillyard_oauth',
        interaction: 'skillyard_oauth_request',
        resume: 'skillyard_oauth_resume',
      },
    },
    interactions: { url: beginConsent },
    findAccount: async (_, accountId) =>
      (await stores.keys.findCurrent(...parseGrantId(accountId))) && {
        accountId,
        claims: () => ({ sub: accountId }),
      },
    issueRefreshToken: (_, client) => client.grantTypeAllowed('refresh_token'),
    rotateRefreshToken: true,
    revokeGrantPolicy: () => true,
    expiresWithSession: () => false,
    ttl: {
      AccessToken: ACCESS_TOKEN_SECONDS,
      RefreshToken: grantSeconds,
      Grant: grantSeconds,
      Interaction: CONSENT_SECONDS,
      Session: CONSENT_SECONDS,
    },
    // The library's own dispatcher is left out, since the gate decides what may be reached.
    fetch: (url, { method, headers, redirect, signal } = {}) =>
      gate.fetch(
        url as string | URL,
        { method, headers, redirect, signal },
        { tenantId: PLATFORM_TENANT, signal: signal ?? undefined },
      ),
    fetchResponseBodyLimits: {
      'client_id metadata document': MAX_FETCHED_BYTES,
      jwks_uri: MAX_FETCHED_BYTES,
    },
    renderError(ctx, { error, error_description }) {
      ctx.type = 'text';
      ctx.body = `The client's request is refused (${error}): ${error_description ?? ''}. Start again from the client.\n`;
    },
  });
  // The forwarding headers are our own: see `AuthorizationServer.handle`.
  provider.proxy = true;
  provider.on('server_error', (_, err) => log.error({ err }, 'OAuth request failed'));
  return provider;
}
