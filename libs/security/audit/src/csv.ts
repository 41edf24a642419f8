import { stringify } from 'csv-stringify/sync';
import type { AuditEntry } from '#shared/contracts';

const columns = ['seq', 'at', 'actor', 'action', 'callId', 'details', 'hash'];

/** For spreadsheets: the byte-order mark tells them the encoding, and no cell can start a formula. */
export async function* auditCsv(pages: AsyncIterable<AuditEntry[]>): AsyncGenerator<string> {
  const options = { columns, quoted_string: true, escape_formulas: true, record_delimiter: '\r\n' };
  yield stringify([], { ...options, header: true, bom: true });
  for await (const entries of pages) yield stringify(entries, options);
}
