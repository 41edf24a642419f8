import type { IncomingMessage, ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import { isDeepStrictEqual } from 'node:util';
import { Injectable, Module } from '@nestjs/common';
import { CallInputs, CallsModule } from '#execution/calls';
import { CatalogModule } from '#execution/catalog';
import { Config, resolvePublicUrl } from '#platform/config';
import {
  withBoundedErrors,
  asObject,
  inputAnswerSchema,
  Problem,
  type JsonObject,
  type Principal,
} from '#shared/contracts';
import { Lifecycle, TenantLimiter } from '#platform/process';
import { IdentityModule, Keys } from '#security/identity';
import { PolicyModule } from '#security/policy';
import { toAnswerer, type McpCaller } from './caller.js';
import { Cancellations } from './cancellations.js';
import { newConnectionId } from './connection-id.js';
import { HostedServers } from './hosted-servers.js';
import { parseInputId } from './input-id.js';
import { ListChanges } from './list-changes.js';
import { LogLevels } from './log-levels.js';
import { McpCalls } from './mcp-calls.js';
import { McpSkills } from './mcp-skills.js';
import { McpTools } from './mcp-tools.js';
import { admitMessages, MAX_BATCH_MESSAGES } from './message-limits.js';
import { McpResults } from './results.js';
import type { Serve } from './server.js';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

/** The MCP server. It keeps nothing in memory between requests, so any gateway can answer any of them. */
@Injectable()
export class McpEndpoint {
  private serve?: Promise<Serve>;
  /** The SDK keeps a batch's hundred replies in memory until the client has read them. */
  private readonly batches = new TenantLimiter({ what: 'MCP batches', perTenant: 4, maxWaiting: 1000 });

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly keys: Keys,
    private readonly tools: McpTools,
    private readonly calls: McpCalls,
    private readonly results: McpResults,
    private readonly skills: McpSkills,
    private readonly cancellations: Cancellations,
    private readonly hosted: HostedServers,
    private readonly inputs: CallInputs,
    private readonly listChanges: ListChanges,
    private readonly logLevels: LogLevels,
  ) {}

  async handle(
    caller: McpCaller,
    request: IncomingMessage,
    response: ServerResponse,
    body: unknown,
  ): Promise<void> {
    this.assertOwnOrigin(request);
    // Loaded first, or the requests that were admitted meanwhile would all be parsed at once.
    const serve = await this.loadServer();
    await admitMessages(caller.principal.tenantId, body);
    const { method, params } = asObject(body);
    // The session id tells apart the clients that share a key. Only a log level is kept under it.
    if (method === 'initialize')
      response.setHeader('mcp-session-id', newConnectionId(asObject(asObject(params).capabilities)));
    const messages = [body].flat();
    if (messages.length <= MAX_BATCH_MESSAGES)
      for (const message of messages) await this.forward(caller, message);
    if (!Array.isArray(body)) return serve(caller, request, response, body);
    const { tenantId, keyId } = caller.principal;
    const readRights = async (): Promise<unknown> => {
      const { role, maxTier, tools } = await this.keys.getCurrent(tenantId, keyId);
      return [role, maxTier, tools];
    };
    const rights = await readRights();
    await this.batches.run(tenantId, async () => {
      if (!isDeepStrictEqual(rights, await readRights()))
        throw new Problem('conflict', "The key's rights changed while the batch waited. Send it again.");
      // A client that gave up may have sent the batch again.
      if (response.destroyed) return;
      await serve(caller, request, response, body);
      await finished(response).catch(() => undefined);
    });
  }

  /** The notifications on the stream that a 2025 client keeps open. */
  async listen(
    principal: Principal,
    request: IncomingMessage,
    signal: AbortSignal,
  ): Promise<AsyncIterable<JsonObject>> {
    this.assertOwnOrigin(request);
    const changes = await this.listChanges.open(principal, signal);
    return (async function* () {
      try {
        while (!(await changes.next()).done)
          for (const list of ['tools', 'prompts', 'resources'])
            yield { jsonrpc: '2.0', method: `notifications/${list}/list_changed` };
      } finally {
        await changes.return(undefined);
      }
    })();
  }

  private loadServer(): Promise<Serve> {
    const { tools, calls, results, skills, cancellations, hosted, inputs, listChanges, logLevels } = this;
    this.serve ??= import('./server.js').then(({ startServer }) =>
      startServer(
        { tools, calls, results, skills, cancellations, hosted, inputs, listChanges, logLevels },
        this.lifecycle,
      ),
    );
    return this.serve;
  }

  private assertOwnOrigin({ headers: { origin } }: IncomingMessage): void {
    const own = [...LOOPBACK, new URL(resolvePublicUrl(this.config)).hostname];
    if (origin !== undefined && !own.includes(URL.parse(origin)?.hostname ?? ''))
      throw new Problem('forbidden', 'Pages of another origin may not use the MCP server.');
  }

  /** A cancellation or an answer is about an earlier request, which the SDK does not know and any gateway may hold. */
  private async forward(caller: McpCaller, message: unknown): Promise<void> {
    const { id, method, params } = asObject(message);
    if (method === 'notifications/cancelled') this.cancellations.announce(caller, asObject(params).requestId);
    if (method === undefined) await this.takeAnswer(caller, id, message);
  }

  /** A 2025 client answers a request for input with a message of its own. */
  private async takeAnswer(caller: McpCaller, id: unknown, message: unknown): Promise<void> {
    const [input, answer] = [parseInputId(id), withBoundedErrors(inputAnswerSchema).safeParse(message).data];
    if (input && answer) await this.inputs.answer(toAnswerer(caller), input.callId, input.id, answer);
  }
}

@Module({
  imports: [CallsModule, CatalogModule, IdentityModule, PolicyModule],
  providers: [
    Cancellations,
    HostedServers,
    ListChanges,
    LogLevels,
    McpCalls,
    McpEndpoint,
    McpResults,
    McpSkills,
    McpTools,
  ],
  exports: [McpEndpoint],
})
export class McpModule {}
