import { z } from 'zod';
import type { Config } from '#platform/config';
import {
  isSlowToParse,
  decodeStrictly,
  isJsonObject,
  withBoundedErrors,
  marketCatalogSchema,
  errorMessage,
  MIB,
  notFound,
  Problem,
  signedItemSchema,
  type MarketCatalogQuery,
  type MarketCatalog,
  type SignedItem,
  PLATFORM_TENANT,
} from '#shared/contracts';
import { readBody, type Gate, type GateInit } from '#platform/egress';
import { checkSecretHeader } from '#security/vault';
import { PREVIEW_HEADER, REGISTRY_PATH, type Registry } from './registry.js';

const TIMEOUT_MS = 60_000;
const MAX_JSON_BYTES = 4 * MIB;

/** Some registries spell the signature and the key another way. */
const itemSchema = z.preprocess(
  (item) =>
    isJsonObject(item)
      ? { signature_b64: item.signature, publisher_pubkey: item.publisher_pubkey_hex, ...item }
      : item,
  signedItemSchema,
);

/** Any registry that speaks FERAL's protocol. */
export class ExternalRegistry implements Registry {
  readonly source: string;
  private readonly base: URL;

  constructor(
    url: string,
    private readonly config: Config,
    private readonly gate: Gate,
  ) {
    this.base = new URL(`${url.replace(/(?:\/api\/v1|(?<!\/))\/*$/, '')}${REGISTRY_PATH}/`);
    this.source = this.base.origin;
  }

  catalog({ kind = 'skill', q, sort, limit, offset }: MarketCatalogQuery): Promise<MarketCatalog> {
    const query = new URLSearchParams({ kind, q, sort, limit: String(limit), offset: String(offset) });
    return this.read(`catalog?${query.toString()}`, marketCatalogSchema);
  }

  item(ref: string): Promise<SignedItem> {
    return this.read(`item/${encodeURIComponent(ref)}?kind=skill`, itemSchema);
  }

  download(
    { download_url: url }: Pick<SignedItem, 'download_url'>,
    purpose: 'look' | 'install',
  ): Promise<Uint8Array> {
    return this.get(url, this.config.maxBundleBytes, purpose === 'look' ? { [PREVIEW_HEADER]: 'true' } : {});
  }

  /** Whether an item is still on offer. The protocol answers 404 for a withdrawn item. */
  async lists(id: string): Promise<boolean> {
    try {
      return !['quarantined', 'rejected'].includes((await this.item(id)).status);
    } catch (error) {
      if (error instanceof Problem && error.code === 'not_found') return false;
      throw error;
    }
  }

  private async read<Reply>(path: string, schema: z.ZodType<Reply>): Promise<Reply> {
    const text = decodeStrictly(await this.get(path, MAX_JSON_BYTES));
    if (text === undefined) throw this.failure('gave a reply that is not UTF-8.');
    if (isSlowToParse(text)) throw this.failure('gave a reply that is too large to read.');
    try {
      return withBoundedErrors(schema).parse(JSON.parse(text));
    } catch (error) {
      throw this.failure(
        `gave a reply that cannot be read: ${error instanceof z.ZodError ? z.prettifyError(error) : 'it is not JSON.'}`,
      );
    }
  }

  private async get(target: string, maxBytes: number, headers: Record<string, string> = {}): Promise<Buffer> {
    const { registryToken } = this.config;
    // Bundles may be kept elsewhere, and the token is for the registry alone.
    const addCredentials: GateInit['addCredentials'] = ({ origin }, sent) => {
      if (registryToken && origin === this.base.origin)
        sent.set('authorization', this.toAuthorization(registryToken));
    };
    try {
      const response = await this.gate.fetch(
        new URL(target, this.base),
        { headers, addCredentials },
        { tenantId: PLATFORM_TENANT, signal: AbortSignal.timeout(TIMEOUT_MS) },
      );
      const { bytes, truncated } = await readBody(response, maxBytes);
      if (response.status === 404) throw notFound('item in the registry');
      if (!response.ok) throw this.failure(`answered ${response.status}.`);
      if (truncated) throw this.failure(`sent more than the limit of ${maxBytes} bytes.`);
      return bytes;
    } catch (error) {
      throw error instanceof Problem ? error : this.failure(`could not be read: ${errorMessage(error)}`);
    }
  }

  /** A bad token is the operator's mistake, so it is not reported as the tenant's bad request. */
  private toAuthorization(token: string): string {
    try {
      return checkSecretHeader('SKILLYARD_REGISTRY_TOKEN', `Bearer ${token}`);
    } catch (error) {
      throw this.failure(`could not be read: ${errorMessage(error)}`);
    }
  }

  private failure(cause: string): Problem {
    return new Problem('upstream_failed', `The registry at ${this.source} ${cause}`);
  }
}
