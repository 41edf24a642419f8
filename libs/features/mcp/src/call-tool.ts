import {
  ProtocolError,
  ProtocolErrorCode,
  type CallToolRequest,
  type CallToolResult,
  type McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { declaresTasksExtension, type TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { checkArguments } from '#execution/catalog';
import { isFinal, asObject, Problem, type JsonObject } from '#shared/contracts';
import { log } from '#platform/telemetry';
import type { McpCaller } from './caller.js';
import type { Waiting } from './mcp-calls.js';
import { CALL_TOOL, GET_CALL_RESULT, SEARCH_TOOLS } from './own-tools.js';
import type { McpServices } from './mcp-services.js';

const WAIT_BEFORE_TASK_MS = 5000;
/** Under the minute after which most clients give up. */
const WAIT_MS = 50_000;

function progressReporter({ mcpReq }: ServerContext): Waiting['onProgress'] {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return (message) =>
    mcpReq
      .notify({ method: 'notifications/progress', params: { progressToken, progress: ++progress, message } })
      // A client's disconnect does not end the call.
      .catch(() => undefined);
}

/** Answers `tools/call`. A refusal is a result that the model can read; only an unknown tool is a protocol error. */
export function toolCaller(
  { tools, calls, results, cancellations }: McpServices,
  caller: McpCaller,
  { server }: McpServer,
  tasks: TasksExtension,
): (request: CallToolRequest, context: ServerContext) => Promise<CallToolResult> {
  const { tenantId } = caller.principal;
  const isSearching = caller.tools === 'search';

  async function run(
    name: unknown,
    args: JsonObject,
    context: ServerContext,
    cancelled: AbortSignal,
  ): Promise<CallToolResult> {
    if (isSearching && name === SEARCH_TOOLS.name)
      return tools.search(caller.principal, await checkArguments(tenantId, SEARCH_TOOLS, args, 'model'));
    const takesTasks = declaresTasksExtension(context);
    const waitMs = caller.waitMs ?? (takesTasks ? WAIT_BEFORE_TASK_MS : WAIT_MS);
    const waiting = { waitMs, cancelled, onProgress: progressReporter(context) };
    const call =
      name === GET_CALL_RESULT.name
        ? await calls.collect(caller.principal, args.id, waiting)
        : await calls.start(caller, name, args, asObject(context.mcpReq._meta), waiting);
    if (takesTasks && !isFinal(call.status)) return tasks.create(context, { context: { call } });
    const { result, outputSchema } = await results.toResult(caller, call);
    return server.projectCallToolResult(result, outputSchema);
  }

  return async ({ params }, context) => {
    const isIndirect = isSearching && params.name === CALL_TOOL.name;
    try {
      const wanted = isIndirect
        ? await checkArguments(tenantId, CALL_TOOL, params.arguments ?? {}, 'model')
        : params;
      const work = (cancelled: AbortSignal): Promise<CallToolResult> =>
        run(wanted.name, asObject(wanted.arguments), context, cancelled);
      // Since 2026 a client cancels by closing the request. Before, that was only a lost connection.
      const { envelope, signal, id } = context.mcpReq;
      return await (envelope ? work(signal) : cancellations.during(caller, id, work));
    } catch (error) {
      if (!(error instanceof Problem)) {
        log.error({ err: error }, 'MCP call failed');
        throw new ProtocolError(
          ProtocolErrorCode.InternalError,
          'Something went wrong on our side. The log has the cause.',
        );
      }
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
