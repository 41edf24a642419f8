import { MAX_PAGE_BYTES } from '#shared/contracts';

/**
 * The first rows of a query, up to the one whose `column` takes them past a page's bytes. Each has `hasNext`:
 * whether the query has a further row. Postgres knows a value's length without reading the value. Every
 * argument is SQL text, never a value from outside.
 */
export function limitBytes(query: string, column: string, order: string): string {
  return `SELECT * FROM (
    SELECT *, sum(octet_length(${column})) OVER running - octet_length(${column}) AS bytes_before,
      lead(true, 1, false) OVER running AS "hasNext"
    FROM (${query}) unlimited WINDOW running AS (ORDER BY ${order} ROWS UNBOUNDED PRECEDING)
  ) measured WHERE bytes_before <= ${MAX_PAGE_BYTES} ORDER BY ${order}`;
}
