import { load } from 'cheerio';
import { compile, type FormatCallback, type SelectorDefinition } from 'html-to-text';
import { keepListNumbers } from './lists.js';
import { oneLine } from './page.js';

/** What the nodes of Cheerio, html-to-text and Turndown have in common. */
export interface HtmlNode {
  nodeType: number;
  nodeValue?: string | null;
  tagName?: string;
  parentNode?: HtmlNode | null;
  firstChild?: HtmlNode | null;
  lastChild?: HtmlNode | null;
  previousSibling?: HtmlNode | null;
  nextSibling?: HtmlNode | null;
}

const TEXT_NODE = 3;
const SPACED = ['td', 'th', 'option', 'button', 'mtd', 'mfrac', 'annotation'];
const STRUCK = ['del', 's', 'strike'];
const NUMBER_MARKS = new Map([
  ['sup', '^'],
  ['sub', '_'],
]);
/** MathML shows these operations only by layout. Each has the signs that go before its operands, from the second on. */
const MATH_SIGNS = new Map([
  ['mfrac', ['/']],
  ['mroot', [', ']],
  ['msub', ['_']],
  ['msup', ['^']],
  ['msubsup', ['_', '^']],
  ['munder', ['_']],
  ['mover', ['^']],
  ['munderover', ['_', '^']],
]);
const ROOTS = new Map([
  ['msqrt', '√('],
  ['mroot', 'root('],
]);
const MATH_TOKENS = ['mi', 'mn', 'mo', 'mtext'];
const MATH_GROUPS = ['mrow', 'mstyle', 'mpadded', 'mfenced', 'mtable', 'msqrt'];
export const MARKED = [
  ...new Set([
    ...SPACED,
    ...STRUCK,
    ...NUMBER_MARKS.keys(),
    ...MATH_SIGNS.keys(),
    ...MATH_TOKENS,
    ...MATH_GROUPS,
  ]),
];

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

type Marks = [before: string, after: string];

const readTag = (node?: HtmlNode | null): string => node?.tagName?.toLowerCase() ?? '';

function findOwnMarks(node: HtmlNode): Marks {
  const tag = readTag(node);
  const root = ROOTS.get(tag);
  if (root) return [root, ')'];
  if (BLOCKS.has(tag) || SPACED.includes(tag)) return [' ', ' '];
  if (STRUCK.includes(tag) && node.firstChild) return ['~~', '~~'];
  const mark = NUMBER_MARKS.get(tag);
  return [mark && mayExtendNumber(node) ? mark : '', ''];
}

/** What goes before and after an element's text, so that `10<sup>6</sup>` does not read as 106. */
export function findMarks(node: HtmlNode): Marks {
  const [before, after] = findOwnMarks(node);
  const signs = node.tagName && MATH_SIGNS.get(readTag(node.parentNode));
  if (!signs) return [before, after];
  let index = -1;
  for (let other = node.previousSibling; other; other = other.previousSibling) if (other.tagName) index += 1;
  const sign = signs[index] ?? '';
  return MATH_TOKENS.includes(readTag(node)) ? [sign, ''] : [`${sign}(${before.trim()}`, `${after.trim()})`];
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
    // By default, what follows the first 16 Mi characters is dropped.
    limits: { maxInputLength: Infinity },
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

const convertMessage = compileConverter();

/** Keeps links' addresses. Columns are not lined up, since mail uses tables for layout. */
export function messageToText(html: string): string {
  if (!/<ol\b/i.test(html)) return convertMessage(html);
  // These options choose the converter's own parser, so that only the lists change.
  const $ = load(html, { xml: { xmlMode: false, decodeEntities: false } });
  keepListNumbers($);
  return convertMessage($.html());
}
