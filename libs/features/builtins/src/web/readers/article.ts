import Turndown from 'turndown';
import { Problem } from '#shared/contracts';
import { dropUnreadable, parse, selectSome } from './html.js';
import { keepListNumbers } from './lists.js';
import { oneLine, decodePage, type FetchedPage } from './page.js';
import { padSpans, resolveRowSpans } from './tables.js';
import { compileConverter, findMarks, MARKED, type HtmlNode } from './text.js';

const markdown = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' })
  .addRule('marked', {
    filter: ({ nodeName }: { nodeName: string }) => MARKED.includes(nodeName.toLowerCase()),
    replacement: (content, node: HtmlNode) => findMarks(node).join(content),
  })
  .addRule('cell', {
    filter: ['th', 'td'],
    replacement: (content) => ` ${oneLine(content).replaceAll('|', '\\|')} |`,
  })
  .addRule('row', {
    filter: 'tr',
    replacement: (
      content,
      { firstChild, childNodes }: { firstChild: { nodeName: string } | null; childNodes: { length: number } },
    ) => {
      const isHeading = firstChild?.nodeName === 'TH' && !content.includes('\n');
      return `\n|${content}\n${isHeading ? `|${' --- |'.repeat(childNodes.length)}\n` : ''}`;
    },
  })
  .addRule('rows', { filter: ['thead', 'tbody', 'tfoot'], replacement: (content) => content });

const htmlToText = compileConverter([
  { selector: 'a', options: { ignoreHref: true } },
  { selector: 'img', format: 'skip' },
  { selector: 'table', format: 'captionedTable', options: { uppercaseHeaderCells: false } },
]);

/** What a person would read of a page. Text that is not HTML is given as it is. */
export function article(
  page: FetchedPage,
  { selector, format }: { selector?: string; format: 'text' | 'markdown' },
): { title: string; text: string } {
  const type = page.headers['content-type']?.toLowerCase() ?? 'text/html';
  if (!/^text\/|[/+](json|xml|javascript|yaml)\b/.test(type))
    throw new Problem('unsupported_media_type', `${page.url} is ${type}, which is not text.`);
  if (!type.includes('html') && !selector) return { title: '', text: decodePage(page) };
  const $ = parse(page);
  dropUnreadable($);
  const title = oneLine($('title').first().text());
  if (!selector) $('nav, body > footer, aside:not(main *, article *, [role=main] *)').remove();
  const parts = selector ? selectSome($, selector) : $(oneLine($('main').text()) ? 'main' : 'body');
  keepListNumbers($);
  if (format === 'markdown') padSpans($);
  else resolveRowSpans($);
  const text = parts
    .toArray()
    .map((part) => (format === 'markdown' ? markdown.turndown($.html(part)) : htmlToText($.html(part))))
    .join('\n\n')
    .trim();
  if (!text)
    throw new Problem(
      'upstream_failed',
      'The page has no readable text there. If it needs JavaScript, use the browser tool.',
    );
  return { title, text };
}
