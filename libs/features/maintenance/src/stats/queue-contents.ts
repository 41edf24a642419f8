import { Injectable } from '@nestjs/common';
import type { CallStatus, Lane, Tier } from '#shared/contracts';
import { Database, Prisma } from '#platform/database';

export interface QueueKey {
  lane: Lane;
  tier: Tier;
}

export interface UnfinishedCall {
  id: string;
  tenantId: string;
  status: string;
  attempt: number;
  queuedAt: Date;
  startedAt: Date | null;
}

interface Selection {
  statuses: CallStatus[];
  id?: string;
  skip: number;
  take: number;
}

/** Every tenant's unfinished calls, by queue. Redis cannot tell: a worker takes a job before it has slots for the calls. */
@Injectable()
export class QueueContents {
  constructor(private readonly database: Database) {}

  async count({ lane, tier }: QueueKey): Promise<Partial<Record<CallStatus, number>>> {
    const groups = await this.database.allTenants.prisma.call.groupBy({
      by: 'status',
      where: { lane, tier, finishedAt: null },
      _count: true,
    });
    return Object.fromEntries(groups.map(({ status, _count }) => [status, _count]));
  }

  /** Oldest first. */
  list({ lane, tier }: QueueKey, { statuses, id, skip, take }: Selection): Promise<UnfinishedCall[]> {
    return this.database.allTenants.prisma.call.findMany({
      where: { lane, tier, finishedAt: null, status: { in: statuses }, id: id ?? Prisma.skip },
      select: { id: true, tenantId: true, status: true, attempt: true, queuedAt: true, startedAt: true },
      orderBy: { id: 'asc' },
      skip,
      take,
    });
  }
}
