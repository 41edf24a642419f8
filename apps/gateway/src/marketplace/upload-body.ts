import type { FastifyRequest } from 'fastify';
import type { Config } from '#platform/config';
import { OverrunError, runInThread, runPaced, type JobFor } from '#platform/process';
import { Problem } from '#shared/contracts';
import { parseRequestJson, type readFormParts } from '#shared/formats';
import type { Upload } from '#features/marketplace';
import { readBytes } from '../http/bodies.js';

const READ_FORM: JobFor<typeof readFormParts> = {
  module: 'dist/libs/shared/formats/src/request-bodies/multipart-body.js',
  name: 'readFormParts',
  timeoutMs: 10_000,
};

export async function readUpload(tenantId: string, request: FastifyRequest, config: Config): Promise<Upload> {
  const { maxBundleBytes, maxBodyBytes } = config;
  const parts = await runInThread(READ_FORM, tenantId, {
    bytes: await readBytes(request.raw, request, maxBundleBytes + maxBodyBytes),
    contentType: request.headers['content-type'] ?? '',
    names: ['bundle', 'signature', 'manifest_json'],
  }).catch((error: unknown) => {
    throw error instanceof OverrunError
      ? new Problem('too_large', 'The form has too many parts to read.')
      : error;
  });
  const part = (name: string, limit: number): Buffer => {
    const bytes = parts.get(name);
    if (!bytes)
      throw new Problem(
        'bad_request',
        `Send multipart/form-data with bundle, signature and manifest_json: ${name} is missing.`,
      );
    if (bytes.length > limit) throw new Problem('too_large', `${name} is over the limit of ${limit} bytes.`);
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  };
  return {
    archive: part('bundle', maxBundleBytes),
    signature: part('signature', maxBodyBytes).toString(),
    manifest: await runPaced(tenantId, () => parseRequestJson(part('manifest_json', maxBodyBytes), config)),
  };
}
