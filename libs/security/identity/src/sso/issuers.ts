import { Injectable } from '@nestjs/common';
import type { JWTPayload, JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import {
  parseServerJson,
  errorMessage,
  KIB,
  withBoundedErrors,
  Problem,
  buildUrlSchema,
} from '#shared/contracts';
import { isDatabaseOutage } from '#platform/database';
import { Gate, readBody } from '#platform/egress';
import { privateHostsFor, Tenants } from '../tenants.js';
import { RemoteDocument } from './remote-document.js';

/** The name under which the operator opens a private host for a tenant's provider. */
export const SSO_EGRESS_SOURCE = 'sso';

const TIMEOUT_MS = 10_000;
const MAX_REPLY_BYTES = 256 * KIB;
const CLOCK_SLACK_SECONDS = 30;
const GOOGLE = 'https://accounts.google.com';

const endpointSchema = buildUrlSchema({ protocol: /^https?$/ });
const metadataSchema = z.object({
  issuer: z.string(),
  authorization_endpoint: endpointSchema,
  token_endpoint: endpointSchema,
  jwks_uri: endpointSchema,
  userinfo_endpoint: endpointSchema.optional(),
  scopes_supported: z.array(z.string()).optional(),
  token_endpoint_auth_methods_supported: z.array(z.string()).optional(),
  id_token_signing_alg_values_supported: z.array(z.string()).optional(),
  authorization_response_iss_parameter_supported: z.boolean().optional(),
});
export type IssuerMetadata = z.infer<typeof metadataSchema>;

/** The fields by which `jose` chooses a key, imports it, and tells that it is not a private one. */
const KEY_FIELDS = ['kid', 'alg', 'use', 'ext', 'crv', 'n', 'e', 'x', 'y', 'pub', 'd', 'priv'];
// A malformed field may spoil its key, but not the set.
const keyFieldSchema = z.union([z.string(), z.boolean(), z.number()]).nullish().catch(null);
/** Other fields are dropped, since the set stays in memory. */
const keySchema = z.object({
  ...Object.fromEntries(KEY_FIELDS.map((field) => [field, keyFieldSchema])),
  kty: z.string(),
  key_ops: z.array(z.string()).max(8).optional().catch([]),
});
const keySetSchema = z.object({ keys: z.array(keySchema) });

/** Google also writes its issuer without the scheme. */
export const normalizeIssuer = (issuer: unknown): unknown =>
  issuer === 'accounts.google.com' ? GOOGLE : issuer;

const refuseToken = (cause: string): Problem =>
  new Problem('unauthenticated', `The token is refused: ${cause}.`);

/** One tenant's view of an OpenID Connect provider. */
export class Issuer {
  readonly metadata = new RemoteDocument(() => this.discover());
  private readonly signingKeys = new RemoteDocument(() => this.fetchKeys());

  constructor(
    readonly url: string,
    readonly fetch: (url: string, init?: RequestInit) => Promise<Response>,
  ) {}

  /** The token's claims, if the provider signed it for this audience and it has not expired. */
  async verify(token: string, audience: string): Promise<JWTPayload & { exp: number }> {
    const { jwtVerify, errors } = await import('jose');
    const findKey: JWTVerifyGetKey = async (header, input) => {
      try {
        return await (
          await this.signingKeys.get()
        )(header, input);
      } catch (error) {
        // The provider may have rotated its keys.
        if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
        return (await this.signingKeys.renew())(header, input);
      }
    };
    const options = { audience, requiredClaims: ['exp'], clockTolerance: CLOCK_SLACK_SECONDS };
    const { payload } = await jwtVerify<{ exp: number }>(token, findKey, options).catch((error: unknown) => {
      if (error instanceof errors.JWTExpired) throw refuseToken('it has expired');
      // Fetching the keys reads the tenant, and a 401 would make a client throw a good token away.
      throw error instanceof Problem || isDatabaseOutage(error) ? error : refuseToken(errorMessage(error));
    });
    if (normalizeIssuer(payload.iss) !== this.url) throw refuseToken('it is from another issuer');
    return payload;
  }

  private async discover(): Promise<IssuerMetadata> {
    const url = `${this.url.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const metadata = await this.fetchJson(url, metadataSchema, 'an OpenID Connect configuration');
    if (metadata.issuer === this.url) return metadata;
    throw new Problem(
      'upstream_failed',
      `The provider gives its issuer as "${metadata.issuer}", not "${this.url}".`,
    );
  }

  private async fetchKeys(): Promise<JWTVerifyGetKey> {
    const { createLocalJWKSet } = await import('jose');
    const { jwks_uri } = await this.metadata.get();
    return createLocalJWKSet(await this.fetchJson(jwks_uri, keySetSchema, 'a set of keys'));
  }

  private async fetchJson<Value>(
    url: string,
    schema: z.ZodType<Value>,
    expectedContent: string,
  ): Promise<Value> {
    const response = await this.fetch(url);
    const { data } = withBoundedErrors(schema).safeParse(
      parseServerJson(await response.text().catch(() => '')),
    );
    if (response.ok && data) return data;
    throw new Problem('upstream_failed', `${url} did not give ${expectedContent} (HTTP ${response.status}).`);
  }
}

/** Tenants share nothing here, since each may reach other hosts under the same name. */
@Injectable()
export class Issuers {
  private readonly byTenant = new LRUCache<string, Issuer>({ max: 1000 });

  constructor(
    private readonly gate: Gate,
    private readonly tenants: Tenants,
  ) {}

  get(tenantId: string, url: string): Issuer {
    const known = this.byTenant.get(tenantId);
    const issuer = known?.url === url ? known : this.create(tenantId, url);
    this.byTenant.set(tenantId, issuer);
    return issuer;
  }

  /** Contacts a provider. The tenant's present one keeps its documents unless the new one answers. */
  async connect(tenantId: string, url: string): Promise<void> {
    const issuer = this.create(tenantId, url);
    await issuer.metadata.renew();
    this.byTenant.set(tenantId, issuer);
  }

  private create(tenantId: string, url: string): Issuer {
    return new Issuer(url, (target, init) => this.fetch(tenantId, target, init));
  }

  private async fetch(tenantId: string, url: string, init: RequestInit = {}): Promise<Response> {
    const privateHosts = privateHostsFor(await this.tenants.get(tenantId), SSO_EGRESS_SOURCE);
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const response = await this.gate.fetch(url, { ...init, signal }, { tenantId, privateHosts, signal });
      const { bytes, truncated } = await readBody(response, MAX_REPLY_BYTES);
      if (truncated)
        throw new Problem('upstream_failed', `The provider's reply is over ${MAX_REPLY_BYTES} bytes.`);
      return new Response(bytes.length > 0 ? bytes : null, {
        status: response.status,
        headers: response.headers,
      });
    } catch (error) {
      if (error instanceof Problem) throw error;
      throw new Problem('upstream_failed', `The provider did not answer: ${errorMessage(error)}.`);
    }
  }
}
