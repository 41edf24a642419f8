import type { Readable } from 'node:stream';
import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import readRaw from 'raw-body';
import { Config } from '#platform/config';
import { KIB, PARSED_VALUE_BYTES, Problem } from '#shared/contracts';
import { parseRequestJson } from '#shared/formats';
import { JsonMemory, measureParsedJson, runPaced, TenantLimiter } from '#platform/process';
import { AccessGuard } from './access.guard.js';
import { endWithCredential } from './transfers.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    streamsBody?: boolean;
    carriesCalls?: boolean;
  }
}

const SMALL_BODY_BYTES = 4 * KIB;
const MEMORY_WAIT_MS = 60_000;

/** Marks a route whose body holds tools' arguments. See `JsonRules`. */
export function CarriesCalls(): MethodDecorator {
  return RouteConfig({ carriesCalls: true });
}

/** Leaves the body unread, whatever its type. The handler reads `request.raw`, after the guard has run. */
export function StreamsBody(): MethodDecorator {
  return RouteConfig({ streamsBody: true });
}

export async function readBytes(body: Readable, request: FastifyRequest, limit: number): Promise<Buffer> {
  try {
    return await readRaw(body, { limit, length: request.headers['content-length'] });
  } catch (error) {
    if (request.socket.destroyed)
      throw new Problem('bad_request', 'The connection closed before the body was read.');
    if ((error as { status?: number }).status !== 413) throw error;
    // Read on and discard, or the client is still writing when the refusal comes.
    body.resume();
    throw new Problem('too_large', `The request body is over the limit of ${limit} bytes.`);
  }
}

function parseBody(bytes: Buffer, { routeOptions }: FastifyRequest, { maxJsonDepth }: Config): unknown {
  return parseRequestJson(bytes, { maxJsonDepth, carriesCalls: routeOptions.config.carriesCalls });
}

/** Brackets in strings count too, since a model's arguments are JSON in a string, which is parsed later. */
function measureBody(bytes: Buffer): number {
  // Any one-byte decoding keeps the punctuation that is counted.
  const text = bytes.toString('latin1');
  let brackets = 0;
  for (let at = 0; at < text.length; at++) if (text[at] === '{' || text[at] === '[') brackets++;
  return Math.max(measureParsedJson(text), text.length + brackets * PARSED_VALUE_BYTES);
}

const UNREAD = Symbol('unread');
const STREAMED = Symbol('streamed');
/** For each request with a large body, what frees that body's memory. */
const reservations = new WeakMap<FastifyRequest, () => void>();

/** Bodies are JSON whatever they are labelled, so that a bare `curl -d` works. */
export function parseBodies(fastify: FastifyInstance, config: Config): void {
  // A handler holds its body until it returns, even if the client has left.
  fastify.addHook('onRoute', (route) => {
    const { handler } = route;
    route.handler = function (request, reply) {
      const result = handler.call(this, request, reply);
      if (request.body !== UNREAD || !(result instanceof Promise)) return result;
      return result.finally(() => reservations.get(request)?.());
    };
  });
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', async (request: FastifyRequest, payload: Readable) => {
    if (request.routeOptions.config.streamsBody) return STREAMED;
    const isSmall = Number(request.headers['content-length']) <= SMALL_BODY_BYTES;
    return isSmall
      ? parseBody(await readBytes(payload, request, config.maxBodyBytes), request, config)
      : UNREAD;
  });
}

/** Reads a large body once its sender has passed the access guard, within the tenant's share of the event loop and of memory. */
@Injectable()
export class LargeBodyReader implements CanActivate {
  private readonly readers = new TenantLimiter({ what: 'large requests', perTenant: 8, maxWaiting: 2000 });
  private readonly memory = new JsonMemory();

  constructor(
    private readonly config: Config,
    private readonly access: AccessGuard,
  ) {}

  canActivate(context: ExecutionContext): true | Promise<true> {
    const request = context.switchToHttp().getRequest<FastifyRequest>();
    if (request.body !== UNREAD && request.body !== STREAMED) return true;
    endWithCredential(request, request.raw);
    if (request.body === STREAMED) {
      request.body = undefined;
      return true;
    }
    const tenantId = request.principal?.tenantId ?? 'anonymous';
    return this.readers.run(tenantId, async () => {
      const bytes = await readBytes(request.raw, request, this.config.maxBodyBytes);
      reservations.set(request, await this.reserve(tenantId, bytes));
      request.body = await runPaced(tenantId, () => parseBody(bytes, request, this.config));
      // The sender's rights may have changed while the body arrived, or waited for memory.
      await this.access.canActivate(context);
      return true as const;
    });
  }

  private async reserve(tenantId: string, bytes: Buffer): Promise<() => void> {
    const signal = AbortSignal.timeout(MEMORY_WAIT_MS);
    try {
      return await this.memory.reserveBytes(
        tenantId,
        await runPaced(tenantId, () => measureBody(bytes)),
        signal,
      );
    } catch (error) {
      if (!signal.aborted) throw error;
      throw new Problem('tenant_busy', "This tenant's open requests hold as much JSON as they may.", {
        retryAfter: 1,
      });
    }
  }
}
