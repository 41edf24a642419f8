import pg from 'pg';
import { Prisma } from './generated/client.js';

/** SQLSTATE classes, sessions that the server timed out, Prisma's codes and the socket's. */
const OUTAGE_CODE =
  /^(08|53|57|25P0[34]|P10|P2024|P2028|P2037|ECONN|ENOENT|ENOTFOUND|EAI_AGAIN|EPIPE|ETIMEDOUT|EHOST)/;
const OUTAGE_KINDS = ['ConnectionClosed', 'DatabaseNotReachable', 'SocketTimeout', 'TooManyConnections'];
/** The `pg` driver throws these as plain errors, with no type or code. */
const DRIVER_OUTAGE_TEXT =
  /Connection terminated|Query read timeout|timeout exceeded when trying to connect|not queryable/;

/** A statement was sent and no answer came, so it may have been committed. */
export class UnconfirmedWriteError extends Error {
  constructor(cause: unknown) {
    super('Postgres did not confirm a write.', { cause });
  }
}

/** Stands for the drivers' errors of an outage, some of which any other socket or file could throw too. */
export class DatabaseOutageError extends Error {
  constructor(cause: unknown) {
    super('Postgres cannot be reached.', { cause });
  }
}

/** Whether Postgres could not be reached, as opposed to having refused a statement. */
export function isDatabaseOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  if (error instanceof UnconfirmedWriteError || error instanceof DatabaseOutageError) return true;
  // Prisma passes on the driver's error in one of two wrappings, depending on where in a transaction it struck.
  const { code = '', meta } = error as { code?: string; meta?: { driverAdapterError?: Error } };
  const { kind = '', originalCode = '' } = ((meta?.driverAdapterError ?? error).cause ?? {}) as Record<
    string,
    string | undefined
  >;
  if (OUTAGE_KINDS.includes(kind) || OUTAGE_CODE.test(code) || OUTAGE_CODE.test(originalCode)) return true;
  // The server's own messages can quote a caller's text.
  const isFromServer = error instanceof pg.DatabaseError || originalCode !== '';
  return !isFromServer && DRIVER_OUTAGE_TEXT.test(error.message);
}

const STATEMENT_TIMEOUT = '57014';

/** Whether Postgres answered that the statement had no effect. A connection can be ended after a commit. */
export function isRefusedByServer(error: unknown): boolean {
  return isRefusedStatement(error) || (error instanceof pg.DatabaseError && error.code === STATEMENT_TIMEOUT);
}

/** Whether Postgres answered that something in the statement is wrong. */
export function isRefusedStatement(error: unknown): boolean {
  return error instanceof pg.DatabaseError && !isDatabaseOutage(error);
}

export function isUniqueViolation(error: unknown): boolean {
  return error instanceof Prisma.PrismaClientKnownRequestError && error.code === 'P2002';
}
