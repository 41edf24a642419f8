import { TenantLimiter } from '#platform/process';
import type { MarketCatalogQuery, MarketCatalog, SignedItem } from '#shared/contracts';

export const REGISTRY_PATH = '/api/v1';

/** Tells a Skillyard's registry not to count a download. FERAL's protocol has no way to say that. */
export const PREVIEW_HEADER = 'skillyard-preview';

/** Read a registry through this: the built-in registry uses the connections that all tenants share. */
export const registryReads = new TenantLimiter({
  what: 'reads of the registry',
  perTenant: 2,
  maxWaiting: 500,
});

/** Where the marketplace finds skills. Nothing that it says is trusted before the signature is checked. */
export abstract class Registry {
  abstract readonly source: string;
  abstract catalog(query: MarketCatalogQuery): Promise<MarketCatalog>;
  /** By id, or the highest version of a name. */
  abstract item(ref: string): Promise<SignedItem>;
  /** A download that is only for a look at the bundle is not counted, where the registry can tell. */
  abstract download(
    item: Pick<SignedItem, 'sha256' | 'download_url'>,
    purpose: 'look' | 'install',
  ): Promise<Uint8Array>;
}
