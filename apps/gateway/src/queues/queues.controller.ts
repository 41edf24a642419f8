import { Controller, Get, Res, UseFilters } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { QueueContents } from '#features/maintenance';
import { CallQueues } from '#platform/redis';
import { pageHeaders } from '../console/page-headers.js';
import { Endpoint, OPERATOR } from '../http/endpoint.js';
import { SignInFilter } from './sign-in.filter.js';

/** Only GET reaches the board, so it cannot add, retry or change a job whatever it offers. */
@Controller('queues')
@ApiExcludeController()
@UseFilters(SignInFilter)
export class QueuesController {
  private board?: Promise<FastifyInstance>;

  constructor(
    private readonly queues: CallQueues,
    private readonly contents: QueueContents,
  ) {}

  @Get(['', '*'])
  @Endpoint({ access: OPERATOR, summary: 'Show the queues in Bull Board' })
  async show(@Res() reply: FastifyReply): Promise<void> {
    this.board ??= import('./board.js').then(({ createBoard }) => createBoard(this.queues, this.contents));
    const { statusCode, headers, rawPayload } = await (await this.board).inject(reply.request.url);
    await reply
      .status(statusCode)
      .header('content-type', headers['content-type'])
      .headers(pageHeaders("script-src 'self'", "style-src 'self' 'unsafe-inline'"))
      .send(rawPayload);
  }
}
