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
