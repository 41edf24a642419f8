import { TenantLimiter, TenantPermit } from '#platform/process';
import { MIB } from '#shared/contracts';

export const SMALL_REPLY_BYTES = MIB;

const largeReplies = new TenantLimiter({ what: 'large replies', perTenant: 8, maxWaiting: 10_000 });

/** Counts what is held of a reply, so that a tenant holds only a few large ones at once. */
export class ReplyMemory {
  private readonly permit: TenantPermit;
  private bytes = 0;

  constructor(tenantId: string, signal: AbortSignal) {
    this.permit = new TenantPermit(largeReplies, tenantId, signal);
  }

  /** Read no further until this resolves. */
  async add(bytes: number): Promise<void> {
    if ((this.bytes += bytes) > SMALL_REPLY_BYTES) await this.permit.acquire();
  }

  free(): void {
    this.bytes = 0;
    this.permit.release();
  }
}
