import type { FastifyRequest } from 'fastify';
import { readUploadedBundle } from '#execution/catalog';
import type { Config } from '#platform/config';
import { skillFilesSchema, type Bundle } from '#shared/contracts';
import { TenantLimiter } from '#platform/process';
import { readBytes } from '../http/bodies.js';
import { BYTES } from '../openapi/content.js';

/** A bundle stays in memory until its request is answered, so further uploads wait unread. */
export const uploads = new TenantLimiter({ what: 'uploads of skills', perTenant: 4, maxWaiting: 500 });

/** The body of a route that takes a skill: its files as JSON, or an archive. Read it with `withBundle`. */
export const BUNDLE = {
  'application/json': skillFilesSchema,
  'application/gzip': BYTES,
  'application/zip': BYTES,
};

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
