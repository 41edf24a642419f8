import type { FastifyRequest } from 'fastify';
import type { Config } from '#platform/config';
import { Problem } from '#shared/contracts';
import { parseRequestJson } from '#shared/formats';
import type { Upload } from '#features/marketplace';
import { readBytes } from '../http/bodies.js';

export async function readUpload(request: FastifyRequest, config: Config): Promise<Upload> {
  const { maxBundleBytes, maxBodyBytes } = config;
  const body = await readBytes(request.raw, request, maxBundleBytes + maxBodyBytes);
  const headers = { 'content-type': request.headers['content-type'] ?? '' };
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- It warns of unbounded bodies, and this one is bounded.
  const form = await new Response(new Uint8Array(body), { headers }).formData().catch(() => undefined);
  const part = async (name: string, limit: number): Promise<Buffer> => {
    const value = form?.get(name);
    if (!value)
      throw new Problem(
        'bad_request',
        `Send multipart/form-data with bundle, signature and manifest_json: ${name} is missing.`,
      );
    const bytes = typeof value === 'string' ? Buffer.from(value) : Buffer.from(await value.arrayBuffer());
    if (bytes.length > limit) throw new Problem('too_large', `${name} is over the limit of ${limit} bytes.`);
    return bytes;
  };
  return {
    archive: await part('bundle', maxBundleBytes),
    signature: (await part('signature', maxBodyBytes)).toString(),
    manifest: parseRequestJson(await part('manifest_json', maxBodyBytes), config),
  };
}
