import { describePage, findCursorAfter } from '#execution/catalog';
import { MIB, Problem } from '#shared/contracts';

/** The SDK serializes a reply in one step. */
export const MAX_LIST_BYTES = 8 * MIB;

export interface ListPage<Description> {
  descriptions: Description[];
  nextCursor?: string;
}

export function parseListCursor(cursor: unknown = ''): number {
  if (typeof cursor === 'string' && /^\d{0,9}$/.test(cursor)) return Number(cursor);
  throw new Problem('invalid_request', 'The cursor is not one that this list gave.');
}

/** The page of a list that starts at a client's cursor. */
export async function readListPage<Item, Description>(
  tenantId: string,
  all: Item[],
  cursor: unknown,
  describe: (item: Item) => Description[],
): Promise<ListPage<Description>> {
  const start = parseListCursor(cursor);
  const items = all.slice(start);
  const page = await describePage(tenantId, items, MAX_LIST_BYTES, describe);
  return { descriptions: page.descriptions, nextCursor: findCursorAfter(page, items.length, String(start)) };
}
