import { z } from 'zod';
import { Problem, type JsonObject } from '#shared/contracts';
import type { SubscriptionCheckResult } from '#features/schedules';
import type { FetchingCall, PageFetcher } from '../web/page-fetcher.js';

export type PriceAlert = JsonObject & {
  symbol: string;
  url: string;
  path: string;
  above?: number;
  below?: number;
};

export const priceStateSchema = z.object({ price: z.number() });
type PriceState = z.infer<typeof priceStateSchema>;

export async function readPrice(
  pages: PageFetcher,
  call: FetchingCall,
  { url, path }: PriceAlert,
): Promise<number> {
  const page = await pages.get(call, url, { accept: 'application/json' });
  const price = await pages.parse(call, 'jsonNumber', page, path);
  if (price !== undefined) return price;
  throw new Problem('upstream_failed', `The price source has no number at ${path}.`);
}

export function findThresholdCrossings(
  { symbol, above, below }: PriceAlert,
  { price: previous }: PriceState,
  price: number,
): SubscriptionCheckResult<PriceState> {
  const hits = [];
  if (above !== undefined && previous < above && price >= above)
    hits.push({ crossed: 'above', threshold: above });
  if (below !== undefined && previous > below && price <= below)
    hits.push({ crossed: 'below', threshold: below });
  return { state: { price }, hits: hits.map((hit) => ({ symbol, price, previous, ...hit })) };
}
