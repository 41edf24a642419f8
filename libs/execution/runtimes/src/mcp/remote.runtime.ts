import type { Client, Tool } from '@modelcontextprotocol/client';
import { Injectable } from '@nestjs/common';
import {
  Runtimes,
  type Description,
  type CandidateSkill,
  type RunningCall,
  type Runtime,
  type ToolResult,
} from '#execution/calls';
import { VERSION } from '#platform/config';
import { errorMessage, Problem, type JsonObject, type RemoteMcpBinding } from '#shared/contracts';
import { Vault } from '#security/vault';
import { SignedFetch, type Requester } from '../http/signed-fetch.js';
import { describeServer, toRequester, toolPageSchema } from './listing.js';
import { mcpResult } from './mcp-result.js';
import { prepareReply } from './reply-stream.js';

const GOODBYE_MS = 2000;

/** Tools of an MCP server over HTTP. Each call has a connection of its own, so users never share a session. */
@Injectable()
export class RemoteMcpRuntime implements Runtime {
  constructor(
    private readonly signed: SignedFetch,
    private readonly vault: Vault,
    runtimes: Runtimes,
  ) {
    runtimes.register('mcp', this);
  }

  async run(call: RunningCall): Promise<ToolResult> {
    const binding = call.tool.binding as RemoteMcpBinding;
    const { tool: name = call.tool.id } = binding;
    const reply = await this.connected(call, binding, (client, signal) =>
      client.callTool(
        { name, arguments: call.args },
        {
          signal,
          timeout: 2 * call.timeoutMs,
          toolDefinition: { name, inputSchema: call.tool.inputSchema as Tool['inputSchema'] },
          onprogress: ({ progress, total, message }) =>
            call.emit({
              stream: 'stderr',
              text: `${message ?? [progress, total].filter((part) => part !== undefined).join(' of ')}\n`,
            }),
        },
      ),
    );
    return mcpResult(call, reply);
  }

  preview({ tool, args }: RunningCall): JsonObject {
    const { url, tool: name } = tool.binding as RemoteMcpBinding;
    return { url, method: 'tools/call', params: { name, arguments: args } };
  }

  async describe(candidate: CandidateSkill): Promise<Description> {
    const requester = toRequester(candidate, this.vault);
    const binding = candidate.skill.discovery?.binding as RemoteMcpBinding;
    const [secret] = candidate.skill.secrets;
    const isUnset = secret !== undefined && !(await requester.secret(secret.name));
    try {
      // Some servers list their tools to anyone.
      return await this.connected(
        requester,
        isUnset ? { ...binding, auth: undefined } : binding,
        (client, signal) =>
          describeServer(candidate, requester.scrubber, (params) =>
            client.request({ method: 'tools/list', params }, toolPageSchema, { signal }),
          ),
      );
    } catch (error) {
      if (!isUnset || (error as Problem).code === 'egress_refused') throw error;
      const flags = secret.hosts.map((host) => `--host ${host}`).join(' ');
      throw new Problem(
        'secret_missing',
        `Its tools could not be listed without the secret ${secret.name}. Set it with: skillyard secret set ${secret.name} ${flags}`,
      );
    }
  }

  private async connected<Result>(
    requester: Requester,
    binding: RemoteMcpBinding,
    work: (client: Client, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const { Client, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
    // The SDK rewords or retries a failed request, and the caller needs our refusal as it is.
    const refused = new AbortController();
    const signal = AbortSignal.any(
      [refused.signal, requester.egress.signal].filter((given) => given !== undefined),
    );
    const goodbyes: Promise<unknown>[] = [];
    const transport = new StreamableHTTPClientTransport(new URL(binding.url), {
      fetch: async (url, init = {}) => {
        // Nothing here listens for what a server sends unasked.
        if (init.method === 'GET') return new Response(null, { status: 405 });
        // A cancellation and the end of a session are sent after the call has stopped.
        const isLate = init.method === 'DELETE' || signal.aborted;
        const rights = isLate ? AbortSignal.timeout(GOODBYE_MS) : signal;
        const { tenant, keyId, user, scrubber } = requester;
        const sender = {
          tenant,
          keyId,
          user,
          scrubber,
          secret: (name: string) => requester.secret(name),
          egress: { ...requester.egress, signal: rights },
        };
        const sending = this.signed.fetch(sender, binding, url, {
          ...init,
          ...(isLate && { signal: rights }),
        });
        if (isLate) goodbyes.push(sending.catch(() => undefined));
        try {
          return prepareReply(tenant.id, await sending, (problem) => refused.abort(problem));
        } catch (error) {
          if (error instanceof Problem) refused.abort(error);
          throw error;
        }
      },
    });
    const client = new Client(
      { name: 'skillyard', version: VERSION },
      { versionNegotiation: { mode: 'auto' } },
    );
    try {
      await client.connect(transport, { signal });
      return await work(client, signal);
    } catch (error) {
      refused.signal.throwIfAborted();
      if (error instanceof Problem) throw error;
      throw new Problem(
        'upstream_failed',
        requester.scrubber.text(`The MCP server failed: ${errorMessage(error)}`).slice(0, 2000),
      );
    } finally {
      await transport.terminateSession().catch(() => undefined);
      await Promise.all(goodbyes);
      await client.close();
    }
  }
}
