import type { ActivityItem } from '#shared/contracts';
import { runPaced } from '#platform/process';
import { toCsv } from '#security/audit';

/** Spreadsheets hold 32,767 characters in a cell. */
const MAX_CELL_CHARS = 30_000;

const COLUMNS = [
  'id',
  'createdAt',
  'finishedAt',
  'keyId',
  'keyName',
  'user',
  'session',
  'tool',
  'tier',
  'status',
  'errorCode',
  'error',
  'decidedBy',
  'cancelledBy',
  'hosts',
  'dryRun',
  'parentId',
  'args',
] as const;

type Cells = Partial<Record<(typeof COLUMNS)[number], string | null>>;

function fitCell(text: string): string {
  if (text.length <= MAX_CELL_CHARS) return text;
  return `${text.slice(0, MAX_CELL_CHARS)}… (cut from ${text.length} characters)`;
}

function toCells(item: ActivityItem): Cells {
  const { id, createdAt, keyId, keyName, user, session, tool, tier, status, parentId, error, args } = item;
  return {
    ...{ id, createdAt, keyId, keyName, user, session, tool, tier, status, parentId },
    errorCode: error?.code,
    error: error && fitCell(error.message),
    dryRun: String(item.dryRun),
    args: args ? fitCell(JSON.stringify(args)) : '(not kept)',
    ...(item.status !== 'refused' && {
      finishedAt: item.finishedAt,
      decidedBy: item.approval?.decidedBy,
      cancelledBy: item.cancelledBy,
      hosts: fitCell(item.hosts.join(' ')),
    }),
  };
}

/** A row for each call or refusal, with its outcome but not its output. */
export function activityCsv(tenantId: string, pages: AsyncIterable<ActivityItem[]>): AsyncGenerator<string> {
  async function* rows(): AsyncGenerator<Cells[]> {
    for await (const items of pages) yield await runPaced(tenantId, () => items.map(toCells));
  }
  return toCsv(tenantId, COLUMNS, rows());
}
