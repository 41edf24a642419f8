import { stringify } from 'csv-stringify/sync';
import { runPaced } from '#platform/process';
import type { AuditEntry } from '#shared/contracts';

/** For spreadsheets: the byte-order mark tells them the encoding, and no cell can start a formula. */
export async function* toCsv<Row extends object>(
  tenantId: string,
  columns: readonly (keyof Row & string)[],
  pages: AsyncIterable<Row[]>,
): AsyncGenerator<string> {
  const options = { columns, quoted_string: true, escape_formulas: true, record_delimiter: '\r\n' };
  yield stringify([], { ...options, header: true, bom: true });
  for await (const rows of pages) yield await runPaced(tenantId, () => stringify(rows, options));
}

export function auditCsv(tenantId: string, pages: AsyncIterable<AuditEntry[]>): AsyncGenerator<string> {
  return toCsv(tenantId, ['seq', 'at', 'actor', 'action', 'callId', 'details', 'hash'], pages);
}
