import { v7 as uuid } from 'uuid';
import { isFinal, type CallFilter, type CallStatus, type Principal } from '#shared/contracts';
import { Prisma } from '#platform/database';

/** An id starts with the time on the gateway that made it, which may be this far from Postgres's. */
const CLOCK_SLACK_MS = 60_000;

type Owner = Record<'tenantId' | 'keyId' | 'user', string | typeof Prisma.skip>;
type Range = Partial<Record<'id' | 'createdAt', { gt?: string; gte?: string; lt?: string }>>;

/** An agent sees its own calls and refusals, and a key fixed to a user sees that user's. */
export function visibleTo({ tenantId, role, keyId, user }: Principal): Owner {
  return { tenantId, keyId: role === 'agent' ? keyId : Prisma.skip, user: user ?? Prisma.skip };
}

function withStatus(status: CallStatus): Prisma.CallWhereInput {
  if (!isFinal(status)) return { status, finishedAt: null };
  return status === 'succeeded' ? { status } : { unsuccessfulStatus: status };
}

const toTimeBoundId = (time: string, slackMs: number): string =>
  uuid({ msecs: Math.max(0, Date.parse(time) + slackMs) });

/** The conditions for a page's cursor and period, on calls or refusals. */
export function withinRange({
  cursor,
  order,
  since,
  until,
}: Pick<CallFilter, 'cursor' | 'order' | 'since' | 'until'>): Range[] {
  const conditions = [
    cursor && { id: order === 'oldest' ? { gt: cursor } : { lt: cursor } },
    since && { createdAt: { gte: since }, id: { gt: toTimeBoundId(since, -CLOCK_SLACK_MS) } },
    until && { createdAt: { lt: until }, id: { lt: toTimeBoundId(until, CLOCK_SLACK_MS) } },
  ];
  return conditions.filter((condition) => typeof condition === 'object');
}

/** Converts a list's filter to conditions that use the indexes. */
export function whereMatches({
  cursor,
  order,
  since,
  until,
  status,
  ...equal
}: Omit<CallFilter, 'limit' | 'waitingForMe'>): Prisma.CallWhereInput {
  return { AND: [equal, status ? withStatus(status) : {}, ...withinRange({ cursor, order, since, until })] };
}
