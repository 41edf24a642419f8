import { TenantLimiter } from '#platform/process';
import type { Network } from './network.js';

/** libuv gives lookups half of its threads, and cannot cancel one. A tenant may hold half of those. */
const LOOKUPS_PER_TENANT = Math.floor(Number(process.env.UV_THREADPOOL_SIZE) / 4) || 1;

interface Lookup {
  addresses: Promise<string[]>;
  /** One for each request that waits. */
  signals: (AbortSignal | undefined)[];
}

/** Shares the machine's resolver, so that one tenant's unanswered names do not delay the others' lookups. */
export class NameLookups {
  private readonly pending = new Map<string, Lookup>();
  private readonly limiter = new TenantLimiter({
    what: 'host name lookups',
    perTenant: LOOKUPS_PER_TENANT,
    maxWaiting: 1000,
  });

  constructor(private readonly network: Network) {}

  /** A tenant's requests for one name share a lookup, which is skipped if all of them have been aborted. */
  resolve(tenantId: string, host: string, signal?: AbortSignal): Promise<string[]> {
    const key = `${tenantId} ${host}`;
    const lookup = this.pending.get(key) ?? this.start(key, tenantId, host);
    lookup.signals.push(signal);
    return lookup.addresses;
  }

  private start(key: string, tenantId: string, host: string): Lookup {
    const signals: Lookup['signals'] = [];
    const addresses = this.limiter
      .run(tenantId, () => {
        if (signals.every((signal) => signal?.aborted)) signals[0]?.throwIfAborted();
        return this.network.resolve(host);
      })
      .finally(() => this.pending.delete(key));
    this.pending.set(key, { addresses, signals });
    return { addresses, signals };
  }
}
