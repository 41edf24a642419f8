import { Problem, type JsonObject } from '#contracts';
import type { Observation } from '#schedules';
import { jsonOf, type Fetcher, type Pages } from '../web/pages.js';

export type PriceAlert = JsonObject & {
  symbol: string;
  url: string;
  path: string;
  above?: number;
  below?: number;
};

export interface PriceState {
  price: number;
}

export async function readPrice(pages: Pages, call: Fetcher, { url, path }: PriceAlert): Promise<number> {
  const reply = jsonOf(await pages.get(call, url, { accept: 'application/json' }));
  const found = path.split('.').reduce((value, key) => (value as JsonObject | undefined)?.[key], reply);
  const price = typeof found === 'string' && found.trim() ? Number(found) : found;
  if (typeof price === 'number' && Number.isFinite(price)) return price;
  throw new Problem('upstream_failed', `The price source has no number at ${path}.`);
}

export function crossings(
  { symbol, above, below }: PriceAlert,
  { price: previous }: PriceState,
  price: number,
): Observation<PriceState> {
  const hits = [];
  if (above !== undefined && previous < above && price >= above)
    hits.push({ crossed: 'above', threshold: above });
  if (below !== undefined && previous > below && price <= below)
    hits.push({ crossed: 'below', threshold: below });
  return { state: { price }, hits: hits.map((hit) => ({ symbol, price, previous, ...hit })) };
}
