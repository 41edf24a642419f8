import type { Readable } from 'node:stream';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import readRaw from 'raw-body';
import { parse } from 'secure-json-parse';
import type { Config } from '#config';
import { isDeeperThan, messageOf, Problem } from '#contracts';

declare module 'fastify' {
  interface FastifyContextConfig {
    streamsBody?: boolean;
  }
}

/** Leaves the body unread, whatever its type. The handler reads `request.raw`, after the guard has run. */
export function StreamsBody(): MethodDecorator {
  return RouteConfig({ streamsBody: true });
}

export async function readBytes(body: Readable, request: FastifyRequest, limit: number): Promise<Buffer> {
  try {
    return await readRaw(body, { limit, length: request.headers['content-length'] });
  } catch (error) {
    if ((error as { status?: number }).status !== 413) throw error;
    // Read on and discard, or the client is still writing when the refusal comes.
    body.resume();
    throw new Problem('too_large', `The request body is over the limit of ${limit} bytes.`);
  }
}

export function parseJson(bytes: Buffer, maxDepth: number): unknown {
  if (bytes.length === 0) return undefined;
  let value: unknown;
  try {
    value = parse(bytes.toString());
  } catch (error) {
    throw new Problem('bad_request', `The request body is not JSON: ${messageOf(error)}`);
  }
  if (isDeeperThan(maxDepth, value))
    throw new Problem('invalid_request', `The JSON is nested more than ${maxDepth} levels deep.`);
  return value;
}

/** Bodies are JSON whatever they are labelled, so that a bare `curl -d` works. */
export function parseBodies(fastify: FastifyInstance, config: Config): void {
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', async (request: FastifyRequest, payload: Readable) => {
    if (request.routeOptions.config.streamsBody) return undefined;
    return parseJson(await readBytes(payload, request, config.maxBodyBytes), config.maxJsonDepth);
  });
}
