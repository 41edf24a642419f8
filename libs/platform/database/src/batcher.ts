import { MIB } from '#shared/contracts';
import { isRefusedStatement } from './errors.js';

interface Pending<Item, Result> extends PromiseWithResolvers<Result> {
  item: Item;
}

const MAX_BATCH = 256;
/** A tenant's first items join a batch that others have filled, up to twice its size, and so pass their backlog. */
const MIN_TENANT_ITEMS = 16;
const MAX_BATCH_BYTES = 4 * MIB;
const MAX_TENANT_BYTES = MIB;

/** For items of any size, so that a batch stays small and one tenant's items do not fill it. */
type Measure<Item> = (item: Item) => { tenantId: string; bytes: number };

/**
 * Lets concurrent writers share a commit. A batch goes out as soon as the one before it is done, so a
 * lone writer never waits on a timer. `write` gives one result for each item, in order.
 */
export class Batcher<Item, Result> {
  private waiting: Pending<Item, Result>[] = [];
  private flushing = false;

  constructor(
    private readonly write: (items: Item[]) => Promise<Result[]>,
    private readonly measure?: Measure<Item>,
  ) {}

  add(item: Item): Promise<Result> {
    const pending = { item, ...Promise.withResolvers<Result>() };
    this.waiting.push(pending);
    if (!this.flushing) {
      this.flushing = true;
      setImmediate(() => void this.flush());
    }
    return pending.promise;
  }

  private async flush(): Promise<void> {
    while (this.waiting.length > 0) await this.settle(this.takeBatch());
    this.flushing = false;
  }

  private takeBatch(): Pending<Item, Result>[] {
    const { measure } = this;
    if (!measure) return this.waiting.splice(0, MAX_BATCH);
    const batch: Pending<Item, Result>[] = [];
    const byTenant = new Map<string, { items: number; bytes: number }>();
    let total = 0;
    this.waiting = this.waiting.filter((pending) => {
      if (batch.length === 2 * MAX_BATCH || total >= MAX_BATCH_BYTES) return true;
      const { tenantId, bytes } = measure(pending.item);
      const taken = byTenant.get(tenantId) ?? { items: 0, bytes: 0 };
      if (taken.bytes >= MAX_TENANT_BYTES) return true;
      if (batch.length >= MAX_BATCH && taken.items >= MIN_TENANT_ITEMS) return true;
      byTenant.set(tenantId, { items: taken.items + 1, bytes: taken.bytes + bytes });
      total += bytes;
      batch.push(pending);
      return false;
    });
    return batch;
  }

  private async settle(batch: Pending<Item, Result>[]): Promise<void> {
    try {
      const results = await this.write(batch.map(({ item }) => item));
      results.forEach((result, index) => batch[index]?.resolve(result));
    } catch (error) {
      if (batch.length === 1 || !isRefusedStatement(error)) {
        for (const { reject } of batch) reject(error);
        return;
      }
      // One bad row must not fail its neighbours: halve the batch until it stands alone.
      await this.settle(batch.slice(0, batch.length >> 1));
      await this.settle(batch.slice(batch.length >> 1));
    }
  }
}
