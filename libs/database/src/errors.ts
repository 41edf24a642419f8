import pg from 'pg';
import { Prisma } from './generated/client.js';

const OUTAGE_CODE =
  /^(08|53|57P|P10|P2024|P2028|P2037|ECONN|ENOENT|ENOTFOUND|EAI_AGAIN|EPIPE|ETIMEDOUT|EHOST)/;
const OUTAGE_KINDS = ['ConnectionClosed', 'DatabaseNotReachable', 'SocketTimeout', 'TooManyConnections'];
const OUTAGE_MESSAGE =
  /Connection terminated|Query read timeout|timeout exceeded when trying to connect|not queryable|database system is|terminating connection|Can't reach database|closed the connection/i;

/** Whether Postgres could not be reached, as opposed to having refused a statement. */
export function isDatabaseOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  // Prisma passes on the driver's error in one of two wrappings, depending on where in a transaction it struck.
  const { code = '', meta } = error as { code?: string; meta?: { driverAdapterError?: Error } };
  const { kind = '', originalCode = '' } = ((meta?.driverAdapterError ?? error).cause ?? {}) as Record<
    string,
    string | undefined
  >;
  return (
    OUTAGE_KINDS.includes(kind) ||
    OUTAGE_CODE.test(code) ||
    OUTAGE_CODE.test(originalCode) ||
    OUTAGE_MESSAGE.test(error.message)
  );
}

/** Whether Postgres answered that it did not run the statement. */
export function isRefusedStatement(error: unknown): boolean {
  return error instanceof pg.DatabaseError && !isDatabaseOutage(error);
}

export function isUniqueViolation(error: unknown): boolean {
  return error instanceof Prisma.PrismaClientKnownRequestError && error.code === 'P2002';
}
