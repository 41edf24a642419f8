import { Controller, Delete, Get, Post, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Origin } from '#execution/calls';
import {
  mcpEventSchema,
  mcpMessageSchema,
  mcpQuerySchema,
  Problem,
  type McpQuery,
  type Principal,
} from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import { McpEndpoint } from '#features/mcp';
import { CarriesCalls } from '../http/bodies.js';
import { Caller, AGENTS_AND_ADMINS, CallOrigin, Endpoint } from '../http/endpoint.js';
import { sendEvents, whileConnected, type ServerEvent } from '../http/streams.js';
import { endWithCredential } from '../http/transfers.js';
import { TEXT } from '../openapi/content.js';

const methodNotAllowed = (): Problem =>
  new Problem(
    'method_not_allowed',
    'This MCP server has no session to end, and a stream only for a client with a session id.',
  );

@Controller('mcp')
export class McpController {
  constructor(
    private readonly mcp: McpEndpoint,
    private readonly lifecycle: Lifecycle,
  ) {}

  @Post()
  @CarriesCalls()
  @Endpoint({
    access: AGENTS_AND_ADMINS,
    takesOAuth: true,
    summary: 'The MCP server (Streamable HTTP)',
    consumes: { 'application/json': mcpMessageSchema },
    reply: mcpMessageSchema,
    produces: { 'text/event-stream': TEXT },
    accepted: null,
    protocolError: mcpMessageSchema,
  })
  handle(
    @Caller() principal: Principal,
    @Query({ schema: mcpQuerySchema }) query: McpQuery,
    @CallOrigin() origin: Origin,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    // Node reads header bytes as Latin-1, and names are sent as UTF-8.
    const header = (name: string): string | undefined => {
      const value = request.headers[name];
      return typeof value === 'string' ? Buffer.from(value, 'latin1').toString() : undefined;
    };
    const named = {
      user: header('skillyard-user'),
      session: header('skillyard-session'),
      connection: header('mcp-session-id'),
    };
    // A batch may wait long for its turn.
    if (Array.isArray(request.body)) endWithCredential(request, reply.raw);
    return this.mcp.handle(
      { ...query, ...named, principal, origin },
      request.raw,
      reply.raw,
      request.body ?? null,
    );
  }

  @Get()
  @Endpoint({
    access: AGENTS_AND_ADMINS,
    takesOAuth: true,
    summary: "Announces changes of the MCP server's lists to a client that has a session id",
    produces: { 'text/event-stream': mcpEventSchema },
    errors: ['method_not_allowed', 'tenant_busy'],
  })
  async stream(
    @Caller() principal: Principal,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    if (!request.headers['mcp-session-id']) throw methodNotAllowed();
    const messages = await this.mcp.listen(
      principal,
      request.raw,
      whileConnected(reply, this.lifecycle.stopping),
    );
    async function* events(): AsyncGenerator<ServerEvent> {
      for await (const data of messages) yield { event: 'message', data };
    }
    await sendEvents(reply, events());
  }

  @Delete()
  @Endpoint({
    access: AGENTS_AND_ADMINS,
    takesOAuth: true,
    summary: 'Tells MCP clients that there is no session to end',
    status: 405,
  })
  end(): never {
    throw methodNotAllowed();
  }
}
