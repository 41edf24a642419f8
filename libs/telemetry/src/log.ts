import { isSpanContextValid, trace } from '@opentelemetry/api';
import { pino } from 'pino';

/** The process's JSON log. Log ids and causes, never arguments, results or headers. */
export const log = pino({
  base: { pid: process.pid },
  timestamp: pino.stdTimeFunctions.isoTime,
  formatters: { level: (level) => ({ level }) },
  serializers: {
    // Only these fields: database and HTTP errors carry rows and headers in their others.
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
});
