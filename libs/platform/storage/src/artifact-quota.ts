import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Config } from '#platform/config';
import { Database } from '#platform/database';
import { Problem } from '#shared/contracts';

const SUM = 'SELECT coalesce(sum(size), 0)::float8 AS bytes FROM blobs WHERE call_id IS NOT NULL';
/** The sum reads a row for each artifact, so it is reused. What other workers store meanwhile is not seen. */
const RECOUNT_MS = 5000;

/** Limits the bytes of all of a tenant's artifacts. */
@Injectable()
export class ArtifactQuota {
  private readonly usage = new LRUCache<string, { bytes: number }>({
    max: 10_000,
    ttl: RECOUNT_MS,
    fetchMethod: async (tenantId) =>
      (await this.database.queryInTenant<{ bytes: number }>(tenantId, SUM, []))[0],
  });

  /** The bytes of this process's unfinished artifacts, which the sum does not include. */
  private readonly unfinished = new Map<string, number>();

  constructor(
    private readonly config: Config,
    private readonly database: Database,
  ) {}

  /** Counts bytes that are about to be stored, or refuses them. Call `release` when the artifact is finished or dropped. */
  async reserve(tenantId: string, bytes: number): Promise<void> {
    const { maxArtifactBytes } = this.config;
    const usage = await this.usage.forceFetch(tenantId);
    const unfinished = (this.unfinished.get(tenantId) ?? 0) + bytes;
    if (usage.bytes + unfinished > maxArtifactBytes) {
      throw new Problem(
        'too_large',
        `The tool ran, but a file or long result could not be kept: the tenant's artifacts are at their limit of ${maxArtifactBytes} bytes.`,
      );
    }
    this.unfinished.set(tenantId, unfinished);
  }

  release(tenantId: string, bytes: number, isStored: boolean): void {
    const unfinished = (this.unfinished.get(tenantId) ?? 0) - bytes;
    if (unfinished > 0) this.unfinished.set(tenantId, unfinished);
    else this.unfinished.delete(tenantId);
    const usage = this.usage.peek(tenantId);
    if (usage && isStored) usage.bytes += bytes;
  }
}
