import { Injectable } from '@nestjs/common';
import type * as OpenId from 'openid-client';
import { z } from 'zod';
import { Config, resolvePublicUrl } from '#platform/config';
import { isDatabaseOutage } from '#platform/database';
import {
  errorMessage,
  parseStored,
  Problem,
  ssoStartQuerySchema,
  type JsonObject,
  type SignInOptions,
  type SsoSettings,
  type SsoStart,
} from '#shared/contracts';
import { Keyring } from '#platform/keyring';
import { SignInTokens } from '../sign-in-tokens.js';
import { readClaims, type Claims } from './claims.js';
import { Issuers, type Issuer, type IssuerMetadata } from './issuers.js';
import { People } from './people.js';
import { SsoProviders } from './providers.js';
import { TenantFinder } from './tenant-finder.js';

/** How long a person has to finish a sign-in. */
export const SIGN_IN_MS = 15 * 60_000;
const ATTEMPT_CONTEXT = 'sso attempt';

/** A sign-in that is under way. The browser keeps it, encrypted, so that any gateway can finish it. */
const attemptSchema = ssoStartQuerySchema.extend({
  issuer: z.string(),
  state: z.string(),
  nonce: z.string(),
  verifier: z.string(),
  expiresAt: z.number(),
});
type Attempt = z.infer<typeof attemptSchema>;

/** Skillyard as the client of one tenant's provider. */
interface Client {
  openId: typeof OpenId;
  configuration: OpenId.Configuration;
  settings: SsoSettings;
  issuer: Issuer;
  metadata: IssuerMetadata;
}

/** Okta and Dex send groups only for a scope that Google and Keycloak refuse. */
function listScopes({ settings, metadata }: Client): string[] {
  const defaultScopes = [
    'email',
    'profile',
    ...(metadata.scopes_supported?.includes('groups') ? ['groups'] : []),
  ];
  return [...new Set(['openid', ...(settings.scopes ?? defaultScopes)])];
}

function toProblem(error: unknown): Problem {
  const { cause, error: code } = error as { cause?: unknown; error?: unknown };
  if (cause instanceof Problem) return cause;
  if (isDatabaseOutage(cause))
    return new Problem('unavailable', 'Postgres cannot be reached. Sign in again shortly.');
  // The description is left out, since whoever wrote the link may have chosen it.
  const reason = typeof code === 'string' ? (/^\w{1,40}$/.exec(code)?.[0] ?? 'refused') : errorMessage(error);
  return new Problem('unauthenticated', `The provider did not sign you in: ${reason}.`);
}

/** The authorization code flow against a tenant's provider, for the console and the CLI. */
@Injectable()
export class SsoSignInFlow {
  constructor(
    private readonly config: Config,
    private readonly keyring: Keyring,
    private readonly tenantFinder: TenantFinder,
    private readonly providers: SsoProviders,
    private readonly issuers: Issuers,
    private readonly people: People,
    private readonly signInTokens: SignInTokens,
  ) {}

  async describeOptions(slug?: string): Promise<SignInOptions> {
    const tenant = await this.tenantFinder.find(slug);
    return {
      url: tenant ? `${resolvePublicUrl(this.config)}/sso/${tenant.slug}/start` : null,
      needsTenant: await this.tenantFinder.needsSlug(),
    };
  }

  /** Gives the provider's page, and in `encrypted` the encrypted attempt that the browser must bring back with its `state`. */
  async start(slug: string, request: SsoStart): Promise<{ url: string; state: string; encrypted: string }> {
    if ((request.port === undefined) !== (request.challenge === undefined))
      throw new Problem('invalid_request', 'port and challenge go together.');
    const tenantId = await this.findTenantId(slug);
    const client = await this.openClient(tenantId);
    const { openId, configuration, settings } = client;
    const [state, nonce, verifier] = [
      openId.randomState(),
      openId.randomNonce(),
      openId.randomPKCECodeVerifier(),
    ];
    const { href: url } = openId.buildAuthorizationUrl(configuration, {
      redirect_uri: await this.providers.buildRedirectUri(tenantId),
      scope: listScopes(client).join(' '),
      state,
      nonce,
      code_challenge: await openId.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    });
    const expiresAt = Date.now() + SIGN_IN_MS;
    const attempt: Attempt = { ...request, issuer: settings.issuer, state, nonce, verifier, expiresAt };
    const encryptedAttempt = await this.keyring.encrypt(tenantId, ATTEMPT_CONTEXT, JSON.stringify(attempt));
    return { url, state, encrypted: encryptedAttempt.toString('base64url') };
  }

  /** Takes the query that the provider sent the browser back with, and gives the browser's next address. */
  async finish(slug: string, query: string, encryptedAttempt = ''): Promise<string> {
    const tenantId = await this.findTenantId(slug);
    const attempt = await this.decryptAttempt(tenantId, encryptedAttempt);
    const { port, challenge, next = '/console/' } = attempt;
    const toCliUrl = (result: Record<string, string>): string =>
      `http://127.0.0.1:${port}/?${new URLSearchParams({ ...result, state: challenge ?? '' }).toString()}`;
    try {
      const client = await this.openClient(tenantId);
      const claims = await this.exchangeCode(tenantId, client, attempt, query);
      // Providers leave the claim out for a person who is in no group.
      const person = await this.people.recordFromClaims(tenantId, client.settings, {
        ...claims,
        groups: claims.groups ?? [],
      });
      const { token } = await this.signInTokens.issueSsoLinkOrCode(person.id, challenge);
      return port ? toCliUrl({ code: token }) : `${resolvePublicUrl(this.config)}${next}#link=${token}`;
    } catch (error) {
      if (port && error instanceof Problem) return toCliUrl({ error: error.message });
      throw error;
    }
  }

  private async exchangeCode(
    tenantId: string,
    client: Client,
    attempt: Attempt,
    query: string,
  ): Promise<Claims> {
    const { openId, configuration, settings, issuer, metadata } = client;
    if (attempt.issuer !== settings.issuer)
      throw new Problem('unauthenticated', 'The provider has just been changed.');
    const url = new URL(`${await this.providers.buildRedirectUri(tenantId)}?${query}`);
    const checks = {
      expectedState: attempt.state,
      expectedNonce: attempt.nonce,
      pkceCodeVerifier: attempt.verifier,
    };
    const tokens = await openId.authorizationCodeGrant(configuration, url, checks).catch((error: unknown) => {
      throw toProblem(error);
    });
    const idToken = await issuer.verify(tokens.id_token ?? '', settings.clientId);
    const claims = readClaims(idToken, settings);
    const hasAllClaims = claims.groups && claims.email && claims.emailVerified !== undefined;
    if (hasAllClaims || !metadata.userinfo_endpoint) return claims;
    // Okta and others keep the ID token small, and give the rest here.
    const userInfo: JsonObject = await openId
      .fetchUserInfo(configuration, tokens.access_token, idToken.sub ?? '')
      .catch((error: unknown) => {
        if (!claims.groups) throw toProblem(error);
        return {};
      });
    // An email and the word that it is verified must come from the same source.
    const emailSource = 'email_verified' in userInfo || !claims.email ? userInfo : idToken;
    const { email, email_verified, xms_edov } = emailSource;
    return readClaims({ ...userInfo, ...idToken, email, email_verified, xms_edov }, settings);
  }

  private async findTenantId(slug: string): Promise<string> {
    const tenant = await this.tenantFinder.find(slug);
    if (!tenant) throw new Problem('not_found', 'There is no tenant of that name with single sign-on.');
    return tenant.id;
  }

  private async decryptAttempt(tenantId: string, encryptedAttempt: string): Promise<Attempt> {
    const text = await this.keyring
      .decrypt(tenantId, ATTEMPT_CONTEXT, Buffer.from(encryptedAttempt, 'base64url'))
      .catch(() => undefined);
    const attempt = text && parseStored(attemptSchema, text);
    if (attempt && attempt.expiresAt > Date.now()) return attempt;
    throw new Problem(
      'unauthenticated',
      'This sign-in has ended, or was started in another browser. Start again.',
    );
  }

  private async openClient(tenantId: string): Promise<Client> {
    const openId = await import('openid-client');
    const { settings, secret } = await this.providers.readClient(tenantId);
    const issuer = this.issuers.get(tenantId, settings.issuer);
    const metadata = await issuer.metadata.get();
    const takesPost = metadata.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    const sendSecret = takesPost ? openId.ClientSecretPost : openId.ClientSecretBasic;
    const clientAuth = secret ? sendSecret(secret) : openId.None();
    const configuration = new openId.Configuration(metadata, settings.clientId, undefined, clientAuth);
    configuration[openId.customFetch] = (url, init) => issuer.fetch(url, init);
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- an issuer without TLS is warned of when it is set
    if (settings.issuer.startsWith('http:')) openId.allowInsecureRequests(configuration);
    return { openId, configuration, settings, issuer, metadata };
  }
}
