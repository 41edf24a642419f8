import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { Bus, type Topic } from './bus.js';

const TRUST_MS = 5000;
const invalidationSchema = z.object({ key: z.string().optional(), tenantId: z.string().optional() });
type Invalidation = z.infer<typeof invalidationSchema>;

const invalidationTopic = (name: string): Topic<Invalidation> => ({
  name: `invalidate:${name}`,
  schema: invalidationSchema,
});

export interface Cache<Value> {
  get(key: string): Promise<Value>;
  /** Forgets one key, or all of them, in every process. Call it after the change has committed. */
  invalidate(key?: string): void;
  /** Likewise forgets the values that `findTenant` gives to one tenant. */
  invalidateTenant(tenantId: string): void;
}

interface Entry<Value> {
  value: Promise<Value>;
  /** The cache's version when the load began. */
  version: number;
}

/** In-process caches, invalidated over the bus and never trusted past five seconds. */
@Injectable()
export class Caches {
  private readonly forgetters = new Map<string, (change: Invalidation) => void>();

  constructor(private readonly bus: Bus) {}

  /** `findTenant` is for a cache whose keys do not show their tenant, such as the hashes of credentials. */
  create<Value>(
    name: string,
    load: (key: string) => Promise<Value>,
    findTenant?: (value: Value) => string | undefined,
  ): Cache<Value> {
    // Purging costs a timer for each load, and none for a hit.
    const entries = new LRUCache<string, Entry<Value>>({ max: 10_000, ttl: TRUST_MS, ttlAutopurge: true });
    // A tenant's entries are dropped as they are read, so that an invalidation never walks the others'.
    const oldestValid = new Map<string | undefined, number>();
    let version = 0;
    const forget = ({ key, tenantId }: Invalidation): void => {
      if (tenantId !== undefined) oldestValid.set(tenantId, ++version);
      else if (key === undefined) entries.clear();
      else entries.delete(key);
    };
    const read = (key: string): Entry<Value> => {
      let entry = entries.get(key);
      if (!entry) {
        entry = { value: load(key), version };
        entries.set(key, entry);
        entry.value.catch(() => entries.delete(key));
      }
      return entry;
    };
    this.forgetters.set(name, forget);
    this.bus.subscribe(invalidationTopic(name), forget);
    return {
      get(key) {
        const entry = read(key);
        if (!findTenant) return entry.value;
        return entry.value.then((value) => {
          if (entry.version >= (oldestValid.get(findTenant(value)) ?? 0)) return value;
          if (entries.peek(key) === entry) entries.delete(key);
          return read(key).value;
        });
      },
      invalidate: (key) => this.invalidate(name, key),
      invalidateTenant: (tenantId) => this.invalidateTenant(name, tenantId),
    };
  }

  /** For a change that outdates a cache which another class holds. */
  invalidate(name: string, key?: string): void {
    this.announce(name, { key });
  }

  invalidateTenant(name: string, tenantId: string): void {
    this.announce(name, { tenantId });
  }

  private announce(name: string, change: Invalidation): void {
    this.forgetters.get(name)?.(change);
    this.bus.publish(invalidationTopic(name), change);
  }
}
