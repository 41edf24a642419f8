import { compile, type FormatCallback, type SelectorDefinition } from 'html-to-text';
import { oneLine } from './page.js';

/** What the nodes of Cheerio, html-to-text and Turndown have in common. */
export interface HtmlNode {
  nodeType: number;
  nodeValue?: string | null;
  tagName?: string;
  firstChild?: HtmlNode | null;
  lastChild?: HtmlNode | null;
  previousSibling?: HtmlNode | null;
  nextSibling?: HtmlNode | null;
}

const TEXT_NODE = 3;
const SPACED = ['td', 'th', 'option', 'button'];
const STRUCK = ['del', 's', 'strike'];
const NUMBER_MARKS = new Map([
  ['sup', '^'],
  ['sub', '_'],
]);
export const MARKED = [...SPACED, ...STRUCK, ...NUMBER_MARKS.keys()];

/** Blocks that html-to-text takes for inline elements. */
const MINOR_BLOCKS = 'address caption center dd details dl dt fieldset figcaption figure legend summary tr';
const MAJOR_BLOCKS =
  'article aside blockquote br div footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section table ul';
const BLOCKS = new Set(`${MINOR_BLOCKS} ${MAJOR_BLOCKS}`.split(' '));

function findEdgeText(node: HtmlNode | null | undefined, edge: 'firstChild' | 'lastChild'): string {
  let leaf = node;
  while (leaf?.[edge]) leaf = leaf[edge];
  return leaf?.nodeType === TEXT_NODE ? (leaf.nodeValue ?? '') : '';
}

const mayExtendNumber = (node: HtmlNode): boolean =>
  /^[-+−]?\d/.test(findEdgeText(node, 'firstChild')) &&
  !/\D/.test(findEdgeText(node.previousSibling, 'lastChild').slice(-1));

/** What goes before and after an element's text, so that `10<sup>6</sup>` does not read as 106. */
export function findMarks(node: HtmlNode): [before: string, after: string] {
  const tag = node.tagName?.toLowerCase() ?? '';
  if (BLOCKS.has(tag) || SPACED.includes(tag)) return [' ', ' '];
  if (STRUCK.includes(tag) && node.firstChild) return ['~~', '~~'];
  const mark = NUMBER_MARKS.get(tag);
  return [mark && mayExtendNumber(node) ? mark : '', ''];
}

function joinText(node: HtmlNode): string {
  if (node.nodeType === TEXT_NODE) return node.nodeValue ?? '';
  let text = '';
  for (let child = node.firstChild; child; child = child.nextSibling) {
    const [before, after] = findMarks(child);
    text += before + joinText(child) + after;
  }
  return text;
}

/** An element's text on one line. Only the elements inside it are marked. */
export const readLine = (node?: HtmlNode): string => oneLine(node && joinText(node));

const marked: FormatCallback = (element, walk, builder) => {
  const [before, after] = findMarks(element as unknown as HtmlNode);
  builder.addInline(before);
  walk(element.children, builder);
  builder.addInline(after);
};

/** `dataTable` alone leaves the caption out. */
const captionedTable: FormatCallback = (table, walk, builder, options) => {
  walk(
    table.children.filter(({ name }) => name === 'caption'),
    builder,
  );
  builder.options.formatters.dataTable?.(table, walk, builder, options);
};

export const compileConverter = (selectors: SelectorDefinition[] = []): ((html: string) => string) =>
  compile({
    wordwrap: false,
    formatters: { marked, captionedTable },
    selectors: [
      ...MARKED.map((selector) => ({ selector, format: 'marked' })),
      ...MINOR_BLOCKS.split(' ').map((selector) => ({
        selector,
        format: 'block',
        options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
      })),
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
      ...selectors,
    ],
  });

/** Keeps links' addresses. Columns are not lined up, since mail uses tables for layout. */
export const messageToText = compileConverter();
