import { TenantLimiter } from '#platform/process';
import type { CatalogQuery, MarketCatalog, SignedItem } from '#shared/contracts';

export const REGISTRY_PATH = '/api/v1';

/** Read a registry through this: the built-in registry uses the connections that all tenants share. */
export const registryReads = new TenantLimiter({
  what: 'reads of the registry',
  perTenant: 2,
  maxWaiting: 500,
});

/** Where the marketplace finds skills. Nothing that it says is trusted before the signature is checked. */
export abstract class Registry {
  abstract readonly source: string;
  abstract catalog(query: CatalogQuery): Promise<MarketCatalog>;
  /** By id, or the highest version of a name. */
  abstract item(ref: string): Promise<SignedItem>;
  abstract download(item: Pick<SignedItem, 'sha256' | 'download_url'>): Promise<Uint8Array>;
}

const collator = new Intl.Collator('en', { numeric: true });

/**
 * Numbers compare as numbers, and `1.0.0-beta` comes before `1.0.0`. This is not SemVer, which refuses
 * published versions such as `1` and `2024.01.15`, and puts `rc10` before `rc9`.
 */
export function compareVersions(a: string, b: string): number {
  const [releaseA = '', releaseB = ''] = [a, b].map((version) => version.split(/[-+]/)[0]);
  return (
    collator.compare(releaseA, releaseB) ||
    Number(b.includes('-')) - Number(a.includes('-')) ||
    collator.compare(a, b)
  );
}
