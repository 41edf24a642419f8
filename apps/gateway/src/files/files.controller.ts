import { Controller, createParamDecorator, Delete, Get, Put, Query, Req, Res } from '@nestjs/common';
import { ApiParam } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Config } from '#platform/config';
import {
  fileInfoSchema,
  fileQuerySchema,
  Problem,
  type FileInfo,
  type FileQuery,
  type Principal,
} from '#shared/contracts';
import { WorkspaceFiles } from '#execution/runtimes';
import { StreamsBody } from '../http/bodies.js';
import { Caller, AGENTS_AND_ADMINS, Endpoint } from '../http/endpoint.js';
import { sendFile } from '../http/streams.js';
import { BYTES } from '../openapi/content.js';

/** OpenAPI calls the wildcard `path`, and Fastify calls it `*`. */
const FilePath = createParamDecorator(
  (_, context) =>
    context.switchToHttp().getRequest<FastifyRequest<{ Params: { '*': string } }>>().params['*'],
);

@ApiParam({ name: 'path', type: String, description: 'Relative to /data. It may hold slashes.' })
@Controller('v1/files')
export class FilesController {
  constructor(
    private readonly config: Config,
    private readonly files: WorkspaceFiles,
  ) {}

  @Put('*')
  @StreamsBody()
  @Endpoint({
    access: AGENTS_AND_ADMINS,
    summary: 'Upload the body as a workspace file',
    consumes: { 'application/octet-stream': BYTES },
    reply: fileInfoSchema,
  })
  async put(
    @Caller() caller: Principal,
    @FilePath() path: string,
    @Query({ schema: fileQuerySchema }) { user }: FileQuery,
    @Req() { raw, headers }: FastifyRequest,
  ): Promise<FileInfo> {
    const { maxFileBytes } = this.config;
    try {
      if (Number(headers['content-length']) > maxFileBytes) {
        throw new Problem('too_large', `The file is over the limit of ${maxFileBytes} bytes.`);
      }
      return await this.files.put(caller, { path, user }, raw.iterator({ destroyOnReturn: false }));
    } finally {
      // Read on and discard, or the client is still writing when a refusal comes.
      raw.resume();
    }
  }

  @Get('*')
  @Endpoint({ access: AGENTS_AND_ADMINS, summary: 'Download a workspace file', produces: { '*/*': BYTES } })
  async get(
    @Caller() caller: Principal,
    @FilePath() path: string,
    @Query({ schema: fileQuerySchema }) { user }: FileQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    await sendFile(reply, await this.files.get(caller, { path, user }));
  }

  @Delete('*')
  @Endpoint({ access: AGENTS_AND_ADMINS, summary: 'Delete a workspace file', status: 204 })
  remove(
    @Caller() caller: Principal,
    @FilePath() path: string,
    @Query({ schema: fileQuerySchema }) { user }: FileQuery,
  ): Promise<void> {
    return this.files.remove(caller, { path, user });
  }
}
