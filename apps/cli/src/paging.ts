import type { Page } from '#shared/contracts';

/** The first `limit` items of a list whose pages may be short. The gateway checks the limit. */
export async function readUpTo<Item>(
  limit: string,
  readPage: (query: { limit: number; cursor?: string }) => Promise<Page<Item>>,
): Promise<Page<Item>> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await readPage({ limit: Number(limit) - items.length, cursor });
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor && items.length < Number(limit));
  return { items, nextCursor: cursor ?? null };
}
