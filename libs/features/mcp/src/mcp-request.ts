import {
  ProtocolError,
  type InputRequiredResult,
  type McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { z } from 'zod';
import { asObject, isFinal, type Call, type JsonObject } from '#shared/contracts';
import type { McpCaller } from './caller.js';
import { badRequestState, InputRelay } from './input-relay.js';
import { LogRelay } from './log-relay.js';
import type { WaitOptions } from './mcp-calls.js';
import type { McpServices } from './mcp-services.js';
import { ProgressReporter } from './progress.js';

type WaitLimit = Pick<WaitOptions, 'waitMs' | 'untilTask'>;

const rpcErrorSchema = z.object({ code: z.int(), message: z.string(), data: z.unknown().optional() });

/** The JSON-RPC error that a relayed call ended with, if there was one. */
export function findRpcError({ status, data, error }: Call): ProtocolError | undefined {
  const given =
    status === 'failed' &&
    error?.code !== 'tool_error' &&
    rpcErrorSchema.safeParse(asObject(data).rpcError).data;
  return given ? ProtocolError.fromError(given.code, given.message, given.data) : undefined;
}

/** One MCP request that is answered by a call: with its cancellation, progress and requests for input. */
export class McpRequest {
  constructor(
    private readonly services: McpServices,
    private readonly caller: McpCaller,
    private readonly server: McpServer['server'],
    private readonly context: ServerContext,
  ) {}

  /** Starts the call, or goes on with the call that asked for the input that this request brings. */
  call(tool: unknown, args: JsonObject, limit: WaitLimit = {}): Promise<Call | InputRequiredResult> {
    const { calls } = this.services;
    return this.wait(limit, async (waiting) => {
      const resumed = waiting.input?.resumed;
      if (!resumed) return calls.start(this.caller, tool, args, asObject(this.context.mcpReq._meta), waiting);
      const call = await calls.resume(this.caller.principal, resumed.callId, tool, waiting);
      if (!call) throw badRequestState();
      return call;
    });
  }

  collect(id: unknown, limit: WaitLimit): Promise<Call | InputRequiredResult> {
    return this.wait(limit, (waiting) => this.services.calls.collect(this.caller.principal, id, waiting));
  }

  private async wait(
    limit: WaitLimit,
    work: (waiting: WaitOptions) => Promise<Call>,
  ): Promise<Call | InputRequiredResult> {
    const { services, caller, context, server } = this;
    const input = new InputRelay(services.inputs, caller, context, server);
    const run = async (cancelled: AbortSignal): Promise<Call> => {
      const logs = await LogRelay.for(context, caller, services.logLevels);
      return work({ ...limit, cancelled, input, logs, progress: ProgressReporter.for(context) });
    };
    // Since 2026 a client cancels by closing the request. Before, that was only a lost connection.
    const { envelope, signal, id } = context.mcpReq;
    const call = await (envelope ? run(signal) : services.cancellations.runCancellable(caller, id, run));
    return input.result && !isFinal(call.status) ? input.result : call;
  }
}

export const isInputRequired = (outcome: Call | InputRequiredResult): outcome is InputRequiredResult =>
  'resultType' in outcome;
