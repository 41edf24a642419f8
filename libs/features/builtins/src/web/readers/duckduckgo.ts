import { Problem, parseUrl } from '#shared/contracts';
import { parse } from './html.js';
import { oneLine, type FetchedPage } from './page.js';

export interface SearchResult {
  title: string;
  url: string;
  snippet: string;
}

/** A page counts as empty only if it says so: anything else without results is a block, or a changed layout. */
export function duckduckgo(page: FetchedPage): SearchResult[] {
  const $ = parse(page);
  const results = $('.result:not(.result--ad):has(a.result__a[href])')
    .toArray()
    .map((result) => {
      const link = $('a.result__a', result).first();
      const href = link.attr('href') ?? '';
      return {
        title: oneLine(link.text()),
        url: parseUrl(href)?.searchParams.get('uddg') ?? href,
        snippet: oneLine($('.result__snippet', result).text()),
      };
    });
  if (results.length > 0 || $('.no-results, .result--no-result').length > 0) return results;
  const what =
    $('#challenge-form, [class*=anomaly-modal]').length > 0 ? 'a captcha' : 'a page that holds no results';
  throw new Problem(
    'upstream_failed',
    `DuckDuckGo answered with ${what}. Try later, or have the operator set SKILLYARD_SEARCH_PROVIDER.`,
  );
}
