import { mapPaced } from '#platform/process';

export interface DescribedPage<Description> {
  descriptions: Description[];
  /** How many of the items were described. */
  count: number;
}

/** The descriptions of the first items, up to the one that takes them past `maxBytes` of JSON. */
export async function describePage<Item, Description>(
  tenantId: string,
  items: Item[],
  maxBytes: number,
  describe: (item: Item) => Description[],
  mapItems: (
    tenantId: string,
    items: Item[],
    work: (item: Item) => Description[],
  ) => Promise<Description[][]> = mapPaced,
): Promise<DescribedPage<Description>> {
  let [bytes, count] = [0, 0];
  const described = await mapItems(tenantId, items, (item) => {
    if (bytes >= maxBytes) return [];
    const descriptions = describe(item);
    bytes += Buffer.byteLength(JSON.stringify(descriptions));
    count += 1;
    return descriptions;
  });
  return { descriptions: described.flat(), count };
}

/** The cursor after a page that began at `cursor`, or undefined if the page took all of its `total` items. */
export function findCursorAfter(
  { count }: DescribedPage<unknown>,
  total: number,
  cursor?: string,
): string | undefined {
  return count < total ? String(Number(cursor ?? 0) + count) : undefined;
}
