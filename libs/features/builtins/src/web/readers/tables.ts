import type { CheerioAPI } from 'cheerio';
import type { Nodes } from './html.js';

export const MAX_COLUMNS = 100;

interface PlacedCell {
  cell: Nodes;
  /** Its first column, and the one after its last. Neither is over MAX_COLUMNS. */
  start: number;
  end: number;
  height: number;
}

const readSpan = (cell: Nodes, name: string): number => Math.max(1, parseInt(cell.attr(name) ?? '') || 1);

/** A `rowspan` of 0 covers all the rows that are left. */
const readHeight = (cell: Nodes): number =>
  parseInt(cell.attr('rowspan') ?? '') === 0 ? Infinity : readSpan(cell, 'rowspan');

/** Each row's cells, with the columns that they stand in. A span ends with its group of rows. */
export function placeCells($: CheerioAPI, table: Nodes): PlacedCell[][] {
  const listChildren = (parent: Nodes, selector: string): Nodes[] =>
    Array.from(parent.children(selector), (child) => $(child));
  return listChildren(table, 'thead, tbody, tfoot').flatMap((group) => {
    const firstFreeRows = new Array<number>(MAX_COLUMNS).fill(0);
    return listChildren(group, 'tr').map((row, y, rows) => {
      let end = 0;
      return listChildren(row, 'th, td').map((cell) => {
        let start = end;
        while ((firstFreeRows[start] ?? 0) > y) start += 1;
        end = Math.min(start + readSpan(cell, 'colspan'), MAX_COLUMNS);
        const height = Math.min(readHeight(cell), rows.length - y);
        firstFreeRows.fill(y + height, start, end);
        return { cell, start, end, height };
      });
    });
  });
}

/** The text converter takes a `rowspan` of 0 for 1, and lets a span run on into the next group of rows. */
export function resolveRowSpans($: CheerioAPI): void {
  for (const table of $('table'))
    for (const { cell, height } of placeCells($, $(table)).flat())
      if (cell.attr('rowspan')) cell.attr('rowspan', String(height));
}

/** Markdown has no spans, so an empty cell takes each place that one covers. */
export function padSpans($: CheerioAPI): void {
  for (const table of $('table'))
    for (const [y, row] of placeCells($, $(table)).entries())
      for (const [index, { cell, start, end }] of row.entries()) {
        const gap = start - (row[index - 1]?.start ?? -1) - 1;
        if (gap > 0) cell.before((cell.is('th') ? '<th></th>' : '<td></td>').repeat(gap));
        // The first row sets the table's width.
        if (y === 0 && index === row.length - 1 && end > start + 1)
          cell.after('<td></td>'.repeat(end - start - 1));
      }
}
