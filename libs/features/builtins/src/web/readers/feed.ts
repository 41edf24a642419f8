import { parseFeed } from 'feedsmith';
import { Problem, quoteLongIntegers, parseUrl, shorten } from '#shared/contracts';
import { oneLine, decodePage, type FetchedPage } from './page.js';
import { messageToText } from './text.js';

const MAX_ITEMS = 1000;
const MAX_CHARS = 500;
const ROOT_END = /<\/(\w+:)?(rss|feed|RDF)\s*>|<(\w+:)?(rss|feed|RDF)\b[^<>]*\/>/i;

interface Item {
  id: string;
  /** Its date and title, if `id` is only its link, which other items may share. */
  variant?: string;
  title: string;
  url: string;
  publishedAt: string | null;
  summary: string;
}

export interface Feed {
  title: string;
  items: Item[];
}

type ParsedEntry = Partial<Record<'id' | 'title' | 'url' | 'date' | 'summary', string>> & {
  /** Whether `summary` is plain text, in which a `<` starts no tag. */
  isPlain?: boolean;
};

function parseEntries(page: FetchedPage): { title?: string; entries?: ParsedEntry[] } {
  // XML that is cut between two elements still parses.
  if (page.truncated) throw new Problem('upstream_failed', `${page.url} is too large to read as a feed.`);
  const text = decodePage(page).trim();
  let parsed;
  try {
    // Rounded, two items' numeric ids could be equal, and the second would never be reported.
    parsed = parseFeed(text.startsWith('{') ? quoteLongIntegers(text) : text, { maxItems: MAX_ITEMS });
  } catch {
    throw new Problem('upstream_failed', `${page.url} is not an RSS, Atom or JSON feed.`);
  }
  const { format, feed } = parsed;
  if (format !== 'json' && !ROOT_END.test(text))
    throw new Problem('upstream_failed', `The feed at ${page.url} stops before its end.`);
  switch (format) {
    case 'atom':
      return {
        title: feed.title?.value,
        entries: feed.entries?.map(({ id, title, links, published, updated, summary, content }) => ({
          id,
          title: title?.value,
          url: links?.find(({ rel = 'alternate' }) => rel === 'alternate')?.href,
          date: published ?? updated,
          summary: (summary ?? content)?.value,
          isPlain: !(summary ?? content)?.type?.includes('html'),
        })),
      };
    case 'json':
      return {
        title: feed.title,
        entries: feed.items?.map((item) => ({
          ...item,
          date: item.date_published,
          summary: item.summary ?? item.content_text ?? item.content_html,
          isPlain: (item.summary ?? item.content_text) !== undefined,
        })),
      };
    case 'rss':
      return {
        title: feed.title,
        entries: feed.items?.map(({ guid, title, link, pubDate, description }) => ({
          id: guid?.value,
          title,
          url: link,
          date: pubDate,
          summary: description,
        })),
      };
    case 'rdf':
      return {
        title: feed.title,
        entries: feed.items?.map(({ title, link, description }) => ({
          title,
          url: link,
          summary: description,
        })),
      };
  }
}

export function feed(page: FetchedPage): Feed {
  const { title, entries = [] } = parseEntries(page);
  return {
    title: oneLine(title),
    items: entries.map(({ id, title, url, date = '', summary = '', isPlain }) => ({
      id: (id ?? url ?? `${title ?? summary} ${date}`).slice(0, 4 * MAX_CHARS),
      ...(id === undefined && url && { variant: `${date} ${title ?? summary}`.slice(0, MAX_CHARS) }),
      title: shorten(oneLine(title), MAX_CHARS),
      url: (url && parseUrl(url, page.url)?.href.slice(0, 4 * MAX_CHARS)) ?? '',
      publishedAt: Number.isNaN(Date.parse(date)) ? null : new Date(date).toISOString(),
      summary: shorten(oneLine(isPlain ? summary : messageToText(summary)), MAX_CHARS),
    })),
  };
}
