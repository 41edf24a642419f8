import { applyDecorators } from '@nestjs/common';
import { ApiBody, ApiConsumes, type ApiBodyOptions } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Config } from '#config';
import { invalid, issuesOf, skillFilesSchema, type Bundle } from '#contracts';
import { bundleOfJson, isArchive, unpack } from '#formats';
import { parseJson, readBytes, StreamsBody } from '../http/bodies.js';

/** Marks a route whose body is a skill: its files as JSON, or an archive. Read it with `readBundle`. */
export function TakesBundle(): MethodDecorator {
  return applyDecorators(
    StreamsBody(),
    ApiConsumes('application/json', 'application/gzip', 'application/zip'),
    ApiBody({ schema: z.toJSONSchema(skillFilesSchema, { target: 'openapi-3.0' }) } as ApiBodyOptions),
  );
}

export async function readBundle(request: FastifyRequest, config: Config): Promise<Bundle> {
  const bytes = await readBytes(request.raw, request, config.maxBundleBytes);
  if (isArchive(bytes)) return unpack(bytes, config);
  const parsed = skillFilesSchema.safeParse(parseJson(bytes, config.maxJsonDepth));
  if (!parsed.success)
    throw invalid(
      'invalid_request',
      'Send {"files": {PATH: TEXT}}, a tar.gz or a zip',
      issuesOf(parsed.error),
    );
  return bundleOfJson(parsed.data, config);
}
