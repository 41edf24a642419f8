import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import { toStorableText } from '#shared/contracts';
import { Database } from '#platform/database';
import type { Owner } from './owner.js';
import { Quota } from './quota.js';

export const MEMORY_KINDS = ['episodic', 'semantic'] as const;
export type MemoryKind = (typeof MEMORY_KINDS)[number];

const MAX_QUERY_WORDS = 24;
/** The best matches, which recency may then reorder. */
const CANDIDATES = 200;
/** The age at which an entry's recency bonus is halved. Events fade sooner than facts. */
const HALF_LIFE_DAYS: Record<MemoryKind, number> = { episodic: 30, semantic: 365 };

export interface Memory {
  id: string;
  kind: string;
  text: string;
  createdAt: Date;
}

const FIELDS = { id: true, kind: true, text: true, createdAt: true };

@Injectable()
export class Memories {
  constructor(
    private readonly database: Database,
    private readonly quota: Quota,
  ) {}

  async store(owner: Owner, kind: MemoryKind, text: string): Promise<Memory> {
    await this.quota.assertRoom(owner, 'memories');
    return this.database.inTenant(owner.tenantId, (tx) =>
      tx.memory.create({ data: { ...owner, id: uuid(), kind, text: toStorableText(text) }, select: FIELDS }),
    );
  }

  /** Best match first, or newest first with no query. Stop words count only if the query has no other word. */
  search(owner: Owner, query: string, limit: number, kind?: MemoryKind): Promise<Memory[]> {
    const kinds = kind ? [kind] : [...MEMORY_KINDS];
    const words = [...new Set(toStorableText(query).toLowerCase().match(/\S+/g))].slice(0, MAX_QUERY_WORDS);
    return this.database.inTenant(owner.tenantId, (tx) =>
      words.length === 0
        ? tx.memory.findMany({
            where: { ...owner, kind: { in: kinds } },
            orderBy: { id: 'desc' },
            take: limit,
            select: FIELDS,
          })
        : tx.$queryRaw<Memory[]>`
            WITH telling AS (SELECT word FROM unnest(${words}::text[]) word WHERE numnode(plainto_tsquery('english', word)) > 0),
            sought AS (TABLE telling UNION ALL SELECT ${words.join(' ')}::text WHERE NOT EXISTS (TABLE telling))
            SELECT id, kind, text, created_at AS "createdAt" FROM (
              SELECT id, sum(weight) AS relevance
              FROM sought, memories_matching(${owner.user}, ${kinds}::text[], word)
              GROUP BY id ORDER BY relevance DESC, id DESC LIMIT ${CANDIDATES}
            ) best, LATERAL (
              SELECT kind, text, created_at FROM memories WHERE end_user = ${owner.user} AND id = best.id LIMIT 1
            ) entry
            ORDER BY relevance * (1 + 0.3 / (1 + abs(extract(epoch FROM now() - created_at)) / 86400 /
              CASE kind WHEN 'episodic' THEN ${HALF_LIFE_DAYS.episodic}::int ELSE ${HALF_LIFE_DAYS.semantic}::int END)) DESC, id DESC
            LIMIT ${limit}`,
    );
  }

  /** Returns whether the entry existed. */
  async forget(owner: Owner, id: string): Promise<boolean> {
    const { count } = await this.database.inTenant(owner.tenantId, (tx) =>
      tx.memory.deleteMany({ where: { ...owner, id } }),
    );
    return count > 0;
  }
}
