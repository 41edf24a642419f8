import { load, type Cheerio, type CheerioAPI } from 'cheerio';
import { errorMessage, Problem, parseUrl } from '#shared/contracts';
import { decodePage, type FetchedPage } from './page.js';

export type Nodes = ReturnType<CheerioAPI>;

const URL_ATTRIBUTES = ['href', 'src'];

/** With every address made absolute. */
export function parse(page: FetchedPage): CheerioAPI {
  const $ = load(decodePage(page), { scriptingEnabled: false });
  const base = parseUrl($('base[href]').attr('href') ?? '', page.url)?.href ?? page.url;
  for (const name of URL_ATTRIBUTES)
    $(`[${name}]`).attr(name, (_, value) => parseUrl(value, base)?.href ?? value);
  return $;
}

export function dropUnreadable($: CheerioAPI): void {
  $('script, style, template, svg, iframe, [hidden], img[src^="data:"]').remove();
}

export function select(within: Nodes, selector: string): Cheerio<Nodes[number]> {
  try {
    return within.find(selector);
  } catch (error) {
    if (error instanceof RangeError) throw error;
    throw new Problem('invalid_arguments', `"${selector}" is not a CSS selector: ${errorMessage(error)}`);
  }
}

export function selectSome($: CheerioAPI, selector: string): Nodes {
  const found = select($.root(), selector);
  if (found.length === 0) throw new Problem('not_found', `Nothing on the page matches "${selector}".`);
  return found;
}
