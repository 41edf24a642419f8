import pLimit, { type LimitFunction } from 'p-limit';
import { Problem } from '#shared/contracts';

export interface TenantLimiterOptions {
  /** What is limited, in the plural, for the refusal. */
  what: string;
  perTenant: number;
  /** For all tenants together. */
  total?: number;
  /** How many requests of a tenant may wait before the next is refused. */
  maxWaiting: number;
}

/** Shares a resource between tenants. A tenant's surplus waits in its own queue, so tenants take turns. */
export class TenantLimiter {
  private readonly queues = new Map<string, { limit: LimitFunction; size: number }>();
  private readonly shared?: LimitFunction;

  constructor(private readonly limits: TenantLimiterOptions) {
    if (limits.total) this.shared = pLimit(limits.total);
  }

  async run<Result>(tenantId: string, work: () => Promise<Result>): Promise<Result> {
    const { shared } = this;
    const { what, perTenant, maxWaiting } = this.limits;
    const queue = this.queues.get(tenantId) ?? { limit: pLimit(perTenant), size: 0 };
    if (queue.size >= perTenant + maxWaiting) {
      throw new Problem('tenant_busy', `This tenant has ${maxWaiting} ${what} waiting, the most it may.`, {
        retryAfter: 1,
      });
    }
    this.queues.set(tenantId, queue);
    queue.size += 1;
    try {
      return await queue.limit(shared ? () => shared(work) : work);
    } finally {
      if (--queue.size === 0) this.queues.delete(tenantId);
    }
  }
}

/** A permit in a limiter, for work that finds out on its way whether it needs one. */
export class TenantPermit {
  private held?: { taking: Promise<void>; free: () => void };

  constructor(
    private readonly limiter: TenantLimiter,
    private readonly tenantId: string,
    private readonly signal: AbortSignal,
  ) {}

  /** Waits for the permit, unless it is held already. An abort ends the wait and frees the permit. */
  acquire(): Promise<void> {
    return (this.held ??= this.request()).taking;
  }

  /** Like `acquire`, but gives up with `tenant_busy` after a while. */
  async acquireWithin(maxWaitMs: number): Promise<void> {
    const late = Promise.withResolvers<never>();
    const timer = setTimeout(() => {
      this.release();
      late.reject(
        new Problem('tenant_busy', "This tenant's other large work has not ended.", { retryAfter: 1 }),
      );
    }, maxWaitMs);
    await Promise.race([this.acquire(), late.promise]).finally(() => clearTimeout(timer));
  }

  /** The permit may be taken again. */
  release(): void {
    this.held?.free();
    this.held = undefined;
  }

  private request(): { taking: Promise<void>; free: () => void } {
    const { limiter, tenantId, signal } = this;
    signal.throwIfAborted();
    const [taken, freed] = [Promise.withResolvers<undefined>(), Promise.withResolvers<undefined>()];
    const free = (): void => {
      signal.removeEventListener('abort', abort);
      freed.resolve(undefined);
    };
    const abort = (): void => {
      taken.reject(signal.reason);
      this.release();
    };
    signal.addEventListener('abort', abort);
    const hold = (): Promise<undefined> => {
      taken.resolve(undefined);
      return freed.promise;
    };
    limiter.run(tenantId, hold).catch(taken.reject);
    return { taking: taken.promise, free };
  }
}
