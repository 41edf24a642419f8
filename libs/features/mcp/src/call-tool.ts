import {
  ProtocolError,
  ProtocolErrorCode,
  type CallToolRequest,
  type CallToolResult,
  type InputRequiredResult,
  type McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { declaresTasksExtension, type TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { checkArguments } from '#execution/catalog';
import { isFinal, asObject, Problem, type JsonObject } from '#shared/contracts';
import type { McpCaller } from './caller.js';
import { findRpcError, isInputRequired, McpRequest } from './mcp-request.js';
import { CALL_TOOL, GET_CALL_RESULT, SEARCH_TOOLS } from './mcp-only-tools.js';
import type { McpServices } from './mcp-services.js';
import { toRpcError } from './rpc-errors.js';

const WAIT_BEFORE_TASK_MS = 5000;

/** Answers `tools/call`. A refusal is a result that the model can read; only an unknown tool is a protocol error. */
export function toolCaller(
  services: McpServices,
  caller: McpCaller,
  { server }: McpServer,
  tasks: TasksExtension,
): (request: CallToolRequest, context: ServerContext) => Promise<CallToolResult | InputRequiredResult> {
  const { tools, results } = services;
  const { tenantId } = caller.principal;
  const isSearching = caller.tools === 'search';

  async function run(
    name: unknown,
    args: JsonObject,
    context: ServerContext,
  ): Promise<CallToolResult | InputRequiredResult> {
    if (caller.tools !== 'all' && name === SEARCH_TOOLS.name)
      return tools.search(caller, await checkArguments(tenantId, SEARCH_TOOLS, args, 'model'));
    const takesTasks = declaresTasksExtension(context);
    const { waitMs } = caller;
    const limit =
      takesTasks && waitMs === undefined ? { waitMs: WAIT_BEFORE_TASK_MS, untilTask: true } : { waitMs };
    const request = new McpRequest(services, caller, server, context);
    const call = await (name === GET_CALL_RESULT.name
      ? request.collect(args.id, limit)
      : request.call(name, args, limit));
    if (isInputRequired(call)) return call;
    if (takesTasks && !isFinal(call.status)) return tasks.create(context, { context: { call } });
    // These two tell the client, not the model, what to do.
    const rpcError = findRpcError(call);
    const forClient = context.mcpReq.envelope
      ? ProtocolErrorCode.MissingRequiredClientCapability
      : ProtocolErrorCode.UrlElicitationRequired;
    if (rpcError?.code === forClient) throw rpcError;
    const { result, outputSchema } = await results.toResult(caller, call);
    return server.projectCallToolResult(result, outputSchema);
  }

  return async ({ params }, context) => {
    const isIndirect = isSearching && params.name === CALL_TOOL.name;
    try {
      const wanted = isIndirect
        ? await checkArguments(tenantId, CALL_TOOL, params.arguments ?? {}, 'model')
        : params;
      return await run(wanted.name, asObject(wanted.arguments), context);
    } catch (error) {
      if (!(error instanceof Problem)) throw toRpcError(error);
      if (error.code === 'tool_not_found' && !isIndirect)
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, error.message);
      return {
        content: [{ type: 'text', text: error.message }],
        isError: true,
        _meta: { 'skillyard/call': { status: 'refused', code: error.code } },
      };
    }
  };
}
