import { unescape } from 'node:querystring';
import { Injectable } from '@nestjs/common';
import type { ClientAuth, CustomFetch } from 'openid-client';
import { z } from 'zod';
import { digestJson } from '#shared/audit-chain';
import {
  parseServerJson,
  errorMessage,
  KIB,
  MIB,
  asObject,
  Problem,
  type JsonObject,
  type OAuthScheme,
} from '#shared/contracts';
import { toDestination, Gate, readBody, type EgressRights } from '#platform/egress';
import { assertSecretMayReach, type Secret } from '#security/vault';
import { findTokenFields } from './provider-quirks.js';

export const TOKEN_REQUEST_TIMEOUT_MS = 15_000;
const MAX_EARLY_RENEWAL_MS = 30_000;
/** As for a stored secret, since a token is masked like one. */
const MAX_TOKEN_CHARS = 64 * KIB;

/** A provider as a skill describes it, with the tenant's client there. */
export interface OAuthClientConfig {
  auth: OAuthScheme;
  secret: Secret;
}

export const tokensSchema = z.object({
  accessToken: z.string(),
  refreshToken: z.string().optional(),
  /** Shortly before the access token expires, in epoch milliseconds. */
  renewAt: z.number().optional(),
  /** The `digestClientConfig` of the client that the tokens were issued to. Stored under this name. */
  purpose: z.string(),
});
export type Tokens = z.infer<typeof tokensSchema>;

export class TokenRequestRefused extends Problem {
  constructor(
    host: string,
    /** The provider's error code, such as `invalid_grant`, or else the HTTP status. */
    readonly reason: string,
  ) {
    super('upstream_failed', `${host} refused to issue a token: ${reason}.`);
  }
}

/** A client that discovery stored has its id percent-encoded, since such an id may hold a colon. */
export function parseCredentials({ auth, secret }: OAuthClientConfig): { id: string; password: string } {
  const [id = '', ...rest] = secret.value.split(':');
  return { id: auth.issuer ? unescape(id) : id, password: rest.join(':') };
}

/** Tokens serve only the provider, client and scopes that they were issued for. */
export function digestClientConfig(client: OAuthClientConfig): string {
  const { auth } = client;
  return digestJson([
    auth.tokenUrl,
    parseCredentials(client).id,
    auth.scopes.toSorted(),
    auth.resource ?? null,
  ]);
}

/**
 * The library refuses a reply for any irregular field, after the single-use code is spent, and would check an
 * ID token against an issuer that no manifest names. So the library is given only the fields in use. Every
 * token is sent as a bearer.
 */
function pickTokenFields({ access_token, refresh_token, expires_in }: JsonObject): JsonObject {
  if (
    [access_token, refresh_token].some((token) => typeof token === 'string' && token.length > MAX_TOKEN_CHARS)
  )
    throw new Problem(
      'upstream_failed',
      `The provider issued a token of over ${MAX_TOKEN_CHARS} characters.`,
    );
  return {
    access_token,
    token_type: 'bearer',
    refresh_token: refresh_token || undefined,
    expires_in: Number(expires_in) > 0 ? Number(expires_in) : undefined,
  };
}

/** Requests to token endpoints. */
@Injectable()
export class TokenClient {
  constructor(private readonly gate: Gate) {}

  async request(
    client: OAuthClientConfig,
    grantType: string,
    parameters: Record<string, string>,
    rights: EgressRights,
  ): Promise<Tokens> {
    const { tokenUrl, resource } = client.auth;
    const url = new URL(tokenUrl);
    assertSecretMayReach(client.secret, toDestination(url));
    const oauth = await import('openid-client');
    const { id, password } = parseCredentials(client);
    // A single-use token is spent once it is sent, so the exchange outlives a cancelled call.
    const send = this.createFetch({ ...rights, signal: AbortSignal.timeout(TOKEN_REQUEST_TIMEOUT_MS) });

    const requestWith = async (clientAuth: ClientAuth): Promise<Tokens> => {
      const config = new oauth.Configuration(
        { issuer: url.origin, token_endpoint: tokenUrl },
        id,
        undefined,
        clientAuth,
      );
      config[oauth.customFetch] = send;
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- the gate and the secret's hosts decide what may be reached
      oauth.allowInsecureRequests(config);
      const reply = await oauth
        .genericGrantRequest(config, grantType, { ...parameters, ...(resource && { resource }) })
        .catch((error: unknown) => {
          const { cause } = error as Error;
          throw cause instanceof Problem
            ? cause
            : new Problem('upstream_failed', `${url.host} gave no token: ${errorMessage(error)}.`);
        });
      const lifeMs = (reply.expires_in ?? 0) * 1000;
      return {
        accessToken: reply.access_token,
        refreshToken: reply.refresh_token ?? parameters.refresh_token,
        renewAt: lifeMs ? Date.now() + lifeMs - Math.min(MAX_EARLY_RENEWAL_MS, lifeMs / 10) : undefined,
        purpose: digestClientConfig(client),
      };
    };

    if (!password) return requestWith(oauth.None());
    // No manifest says which of the two ways a provider takes.
    return requestWith(oauth.ClientSecretPost(password)).catch((error: unknown) => {
      if (error instanceof TokenRequestRefused && error.reason === 'invalid_client')
        return requestWith(oauth.ClientSecretBasic(password));
      throw error;
    });
  }

  private createFetch(rights: EgressRights): CustomFetch {
    return async (url, { method, headers, body }) => {
      const response = await this.gate.fetch(
        url,
        { method, headers, body: body as URLSearchParams, redirect: 'manual' },
        rights,
      );
      const { status } = response;
      const { bytes } = await readBody(response, MIB);
      const reply = asObject(parseServerJson(new TextDecoder().decode(bytes)));
      // Some providers refuse with a 200. Only the code is kept: a description may quote a credential.
      const code =
        typeof reply.error === 'string' && /^[a-z_]{1,40}$/.test(reply.error) ? reply.error : undefined;
      if (code ?? !response.ok)
        throw new TokenRequestRefused(
          new URL(url).host,
          code ?? (status === 401 ? 'invalid_client' : `HTTP ${status}`),
        );
      return Response.json(pickTokenFields(findTokenFields(reply)));
    };
  }
}
