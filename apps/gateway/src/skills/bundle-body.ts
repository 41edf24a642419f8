import { applyDecorators } from '@nestjs/common';
import { ApiBody, ApiConsumes, type ApiBodyOptions } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { readUploadedBundle } from '#catalog';
import type { Config } from '#config';
import { skillFilesSchema, type Bundle } from '#contracts';
import { TenantLimiter } from '#threads';
import { readBytes, StreamsBody } from '../http/bodies.js';

/** A bundle is in memory until its request is answered. The others wait unread. */
export const uploads = new TenantLimiter({ what: 'uploads of skills', perTenant: 4, maxWaiting: 500 });

/** Marks a route whose body is a skill: its files as JSON, or an archive. Read it with `withBundle`. */
export function TakesBundle(): MethodDecorator {
  return applyDecorators(
    StreamsBody(),
    ApiConsumes('application/json', 'application/gzip', 'application/zip'),
    ApiBody({ schema: z.toJSONSchema(skillFilesSchema, { target: 'openapi-3.0' }) } as ApiBodyOptions),
  );
}

export function withBundle<Result>(
  tenantId: string,
  request: FastifyRequest,
  config: Config,
  use: (bundle: Bundle) => Promise<Result>,
): Promise<Result> {
  return uploads.run(tenantId, async () => {
    const bytes = await readBytes(request.raw, request, config.maxBundleBytes);
    return use(await readUploadedBundle(tenantId, bytes, config));
  });
}
