import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { errorMessage, Problem, type ProblemBody } from '#shared/contracts';
import { isDatabaseOutage } from '#platform/database';
import { isRedisOutage } from '#platform/redis';
import { log } from '#platform/telemetry';

export function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (isDatabaseOutage(error) || isRedisOutage(error)) {
    const store = isRedisOutage(error) ? 'Redis' : 'Postgres';
    return new Problem('unavailable', `${store} cannot be reached. Try again shortly.`, { retryAfter: 1 });
  }
  const status =
    error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
  if (status === 404) return new Problem('not_found', 'There is no such route. See /docs.');
  if (status === 413) return new Problem('too_large', errorMessage(error));
  if (status && status >= 400 && status < 500) return new Problem('bad_request', errorMessage(error));
  log.error({ err: error }, 'request failed');
  return new Problem('internal', 'Something went wrong on our side. The log has the cause.');
}

/** FERAL's clients expect these fields in an error. */
function feralFlags(url: string): object {
  if (url.startsWith('/api/marketplace')) return { success: false };
  return /^\/(api\/)?skills/.test(url) ? { ok: false } : {};
}

export function sendProblem(reply: FastifyReply, error: unknown): void {
  const { status, code, message, extra } = toProblem(error);
  if (reply.raw.headersSent) {
    // The status is already sent. Breaking the connection keeps half a reply from looking complete.
    reply.raw.destroy();
    return;
  }
  // A download that failed before its first byte must not be saved under the file's name.
  reply.removeHeader('content-disposition').raw.removeHeader('content-disposition');
  if (extra.retryAfter) reply.header('retry-after', extra.retryAfter);
  if (status === 401 && !reply.hasHeader('www-authenticate')) reply.header('www-authenticate', 'Bearer');
  const body: ProblemBody = {
    ...feralFlags(reply.request.url),
    ...extra,
    type: 'about:blank',
    title: STATUS_CODES[status] ?? '',
    status,
    detail: message,
    code,
    error: message,
  };
  void reply.status(status).type('application/problem+json').send(body);
}

/** Writes every error reply, as an RFC 9457 problem. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse<FastifyReply>(), error);
  }
}
