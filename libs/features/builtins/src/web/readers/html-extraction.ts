import type { CheerioAPI } from 'cheerio';
import { isLargerThan, MIB, quoteLongIntegers, asObject, mapValues } from '#shared/contracts';
import { dropUnreadable, parse, select, selectSome, type Nodes } from './html.js';
import type { FetchedPage } from './page.js';
import { MAX_COLUMNS, placeCells } from './tables.js';
import { readLine } from './text.js';

const MAX_ROWS = 1000;
const MAX_SEARCHED_CHARS = 16 * MIB;

interface Extraction {
  extract: 'records' | 'tables' | 'links' | 'json_ld';
  selector?: string;
  fields?: Record<string, string>;
  keyword?: string;
  limit: number;
}

/** The matching elements within a part of the page, and the part itself if it matches. */
const selectWithin = (part: Nodes, selector: string): Nodes => select(part, selector).addBack(selector);

/** `a.title@href` is an attribute of the first match, and `@id` an attribute of the item. */
function extractField(item: Nodes, field: string): string | null {
  const [, selector = '', attribute] = /^(.*?)(?:@([\w:-]+))?$/s.exec(field.trim()) ?? [];
  const found = selector ? select(item, selector).first() : item;
  if (found.length === 0) return null;
  return attribute ? (found.attr(attribute) ?? null) : readLine(found[0]);
}

function extractRecord(item: Nodes, fields?: Record<string, string>): object {
  if (!fields) return { text: readLine(item[0]), url: selectWithin(item, 'a[href]').attr('href') ?? null };
  return mapValues(fields, (field) => extractField(item, field));
}

/** A cell that spans rows or columns is repeated in each, so that columns line up. */
function extractTable($: CheerioAPI, table: Nodes): object {
  const rows = placeCells($, table);
  const grid = rows.slice(0, MAX_ROWS).map((cells) => ({ cells, texts: [] as (string | undefined)[] }));
  let cellsLeftOut = 0;
  for (const [y, { cells }] of grid.entries())
    for (const { cell, start, end, height } of cells) {
      if (start >= MAX_COLUMNS) cellsLeftOut += 1;
      const text = readLine(cell[0]);
      for (let x = start; x < end; x++) for (const below of grid.slice(y, y + height)) below.texts[x] = text;
    }
  const lines = grid.map(({ texts }) => Array.from(texts, (text) => text ?? ''));
  const headers = (rows[0]?.every(({ cell }) => cell.is('th')) && lines.shift()) || [];
  return {
    headers,
    rows: lines,
    ...(rows.length > MAX_ROWS && { rowsLeftOut: rows.length - MAX_ROWS }),
    ...(cellsLeftOut > 0 && { cellsLeftOut }),
  };
}

function parseJsonLd(script: string): unknown[] {
  try {
    return [JSON.parse(quoteLongIntegers(script))].flat();
  } catch {
    return [{ error: 'This block is not valid JSON.' }];
  }
}

function extractItems($: CheerioAPI, { extract, selector, fields }: Extraction): unknown[] {
  if (extract !== 'json_ld') dropUnreadable($);
  const part = selectSome($, selector ?? 'html');
  const each = (nodes: Nodes): Nodes[] => nodes.toArray().map((node) => $(node));
  switch (extract) {
    case 'records':
      return each(part).map((item) => extractRecord(item, fields));
    case 'tables':
      return each(selectWithin(part, 'table')).map((table) => extractTable($, table));
    case 'links':
      return each(selectWithin(part, 'a[href^="http"]')).map((link) => extractRecord(link));
    case 'json_ld':
      return each(selectWithin(part, 'script[type="application/ld+json" i]')).flatMap((script) =>
        parseJsonLd(script.text()),
      );
  }
}

const isCutTable = (table: unknown): boolean =>
  ['rowsLeftOut', 'cellsLeftOut'].some((key) => key in asObject(table));

export function records(
  page: FetchedPage,
  wanted: Extraction,
): { items: unknown[]; total: number; hasCutTable: boolean } {
  // Escaped like the JSON that it is looked for in.
  const keyword = JSON.stringify(wanted.keyword ?? '')
    .slice(1, -1)
    .toLowerCase();
  const hasKeyword = (item: unknown, word: string): boolean => {
    // A table may hold one long text many times.
    if (isLargerThan(item, MAX_SEARCHED_CHARS)) throw new RangeError('Too long');
    return JSON.stringify(Object.values(item ?? {}))
      .toLowerCase()
      .includes(word);
  };
  const items = extractItems(parse(page), wanted).filter((item) => !keyword || hasKeyword(item, keyword));
  const given = items.slice(0, wanted.limit);
  return {
    items: given,
    total: items.length,
    hasCutTable: wanted.extract === 'tables' && given.some(isCutTable),
  };
}
