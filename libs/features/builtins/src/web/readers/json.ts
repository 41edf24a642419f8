import { decodeStrictly, Problem, type JsonObject } from '#shared/contracts';
import type { FetchedPage } from './page.js';

export function parseJsonPage({ url, bytes, headers }: FetchedPage): unknown {
  const text = decodeStrictly(bytes, headers['content-type']);
  if (text === undefined)
    throw new Problem(
      'upstream_failed',
      `${new URL(url).host} did not answer with JSON: the reply is not UTF-8.`,
    );
  try {
    return JSON.parse(text);
  } catch {
    throw new Problem('upstream_failed', `${new URL(url).host} did not answer with JSON.`);
  }
}

/** The number at a dotted path, which may be written as a string. */
export function jsonNumber(page: FetchedPage, path: string): number | undefined {
  const found = path
    .split('.')
    .reduce((value, key) => (value as JsonObject | undefined)?.[key], parseJsonPage(page));
  const number = typeof found === 'string' && found.trim() ? Number(found) : found;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}
