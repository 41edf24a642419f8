import type { CheerioAPI } from 'cheerio';
import type { Nodes } from './html.js';

function readInteger(node: Nodes, name: string): number | undefined {
  const value = parseInt(node.attr(name) ?? '');
  return Number.isNaN(value) ? undefined : value;
}

/** The converters only count up from a list's `start`, so items that count otherwise get a list each. */
export function keepListNumbers($: CheerioAPI): void {
  for (const element of $('ol')) {
    const list = $(element);
    const items = list.children('li');
    const isReversed = list.is('[reversed]');
    if (!isReversed && !items.is('[value]')) continue;
    let next = readInteger(list, 'start') ?? (isReversed ? items.length : 1);
    for (const item of items) {
      const number = readInteger($(item), 'value') ?? next;
      $(item).wrap($('<ol>').attr({ start: String(number), type: list.attr('type') ?? '1' }));
      next = number + (isReversed ? -1 : 1);
    }
    element.tagName = 'div';
  }
}
