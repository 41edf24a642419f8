import type { ToolResult } from '#execution/calls';
import { mapPaced } from '#platform/process';
import { markTruncated, type Page } from '#shared/contracts';

/** The first page of a list, newest first, marked as cut if there are more. `what` is a plural noun. */
export async function toListResult<Item>(
  tenantId: string,
  what: string,
  { items, nextCursor }: Page<Item>,
  format: (item: Item) => string,
): Promise<ToolResult> {
  const truncated = nextCursor !== null;
  const lines = await mapPaced(tenantId, items, format);
  if (truncated)
    lines.unshift(`[The ${what} are too large to list whole. These are the newest ${items.length}.]`);
  return {
    output: lines.join('\n') || `There are no ${what}.`,
    data: { [what]: items, ...markTruncated({ [what]: truncated }) },
    truncated,
  };
}
