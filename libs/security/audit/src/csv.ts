import { stringify } from 'csv-stringify/sync';
import type { AuditEntry } from '#shared/contracts';

/** For spreadsheets: the byte-order mark tells them the encoding, and no cell can start a formula. */
export async function* toCsv<Row extends object>(
  columns: readonly (keyof Row & string)[],
  pages: AsyncIterable<Row[]>,
): AsyncGenerator<string> {
  const options = { columns, quoted_string: true, escape_formulas: true, record_delimiter: '\r\n' };
  yield stringify([], { ...options, header: true, bom: true });
  for await (const rows of pages) yield stringify(rows, options);
}

export function auditCsv(pages: AsyncIterable<AuditEntry[]>): AsyncGenerator<string> {
  return toCsv(['seq', 'at', 'actor', 'action', 'callId', 'details', 'hash'], pages);
}
