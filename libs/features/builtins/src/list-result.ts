import type { ToolResult } from '#execution/calls';
import { markTruncated, type Page } from '#shared/contracts';

/** The first page of a list, newest first, marked as cut if there are more. `what` is a plural noun. */
export function toListResult<Item>(
  what: string,
  { items, nextCursor }: Page<Item>,
  format: (item: Item) => string,
): ToolResult {
  const truncated = nextCursor !== null;
  const lines = items.map(format);
  if (truncated)
    lines.unshift(`[The ${what} are too large to list whole. These are the newest ${items.length}.]`);
  return {
    output: lines.join('\n') || `There are no ${what}.`,
    data: { [what]: items, ...markTruncated({ [what]: truncated }) },
    truncated,
  };
}
