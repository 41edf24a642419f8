import { isSpanContextValid, trace } from '@opentelemetry/api';
import { destination, pino } from 'pino';

// A write for every line would be a tenth of a quick call's cost. A killed process loses its last moment.
const output = destination({ sync: true, minLength: 8192, periodicFlush: 50 });
// Not flushSync, which retries for ever once the reader has gone.
process.on('exit', () => output.flush());

/** The process's JSON log. Log ids and causes, never arguments, results or headers. */
export const log = pino(
  {
    base: { pid: process.pid },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    serializers: {
      // Only these fields are logged: the other fields of database and HTTP errors hold rows and headers.
      err: (error: Partial<NodeJS.ErrnoException> | undefined) => ({
        message: error?.message,
        code: error?.code,
        stack: error?.stack,
      }),
    },
    mixin() {
      const span = trace.getActiveSpan()?.spanContext();
      return span && isSpanContextValid(span) ? { traceId: span.traceId } : {};
    },
  },
  output,
);
