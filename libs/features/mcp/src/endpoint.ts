import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Injectable, Module } from '@nestjs/common';
import { CallsModule } from '#execution/calls';
import { CatalogModule } from '#execution/catalog';
import { Config, resolvePublicUrl } from '#platform/config';
import { asObject, Problem } from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import type { McpCaller } from './caller.js';
import { Cancellations } from './cancellations.js';
import { McpCalls } from './mcp-calls.js';
import { McpSkills } from './mcp-skills.js';
import { McpTools } from './mcp-tools.js';
import { McpResults } from './results.js';
import type { Serve } from './server.js';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

/** The MCP server. It keeps nothing between requests, so any gateway can answer any of them. */
@Injectable()
export class McpEndpoint {
  private serve?: Promise<Serve>;

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly tools: McpTools,
    private readonly calls: McpCalls,
    private readonly results: McpResults,
    private readonly skills: McpSkills,
    private readonly cancellations: Cancellations,
  ) {}

  async handle(
    caller: McpCaller,
    request: IncomingMessage,
    response: ServerResponse,
    body: unknown,
  ): Promise<void> {
    const { origin } = request.headers;
    const own = [...LOOPBACK, new URL(resolvePublicUrl(this.config)).hostname];
    if (origin !== undefined && !own.includes(URL.parse(origin)?.hostname ?? ''))
      throw new Problem('forbidden', 'Pages of another origin may not use the MCP server.');
    const { method, params } = asObject(body);
    // The session id holds no state. It only separates the request ids of clients that share a key.
    if (method === 'initialize') response.setHeader('mcp-session-id', randomUUID());
    if (method === 'notifications/cancelled') this.cancellations.announce(caller, asObject(params).requestId);
    const { tools, calls, results, skills, cancellations, lifecycle } = this;
    this.serve ??= import('./server.js').then(({ startServer }) =>
      startServer({ tools, calls, results, skills, cancellations }, lifecycle),
    );
    await (
      await this.serve
    )(caller, request, response, body);
  }
}

@Module({
  imports: [CallsModule, CatalogModule],
  providers: [Cancellations, McpCalls, McpEndpoint, McpResults, McpSkills, McpTools],
  exports: [McpEndpoint],
})
export class McpModule {}
