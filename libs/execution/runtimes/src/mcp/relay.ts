import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { RunningCall, ToolResult } from '#execution/calls';
import {
  asObject,
  inputRequestSchema,
  withBoundedErrors,
  opaqueObject,
  Problem,
  type JsonObject,
  type McpBinding,
} from '#shared/contracts';
import { loadSdk, type Exchange, type McpConnection } from './connection.js';
import { listAll } from './listing.js';
import { toToolResult, toOtherResult } from './mcp-result.js';

const MAX_ROUNDS = 50;
const MAX_INPUTS = 20;
/** For a server that asks to be called again, or polled, and does not say when. */
const PAUSE_MS = 250;
const MAX_PAUSE_MS = 5000;
const CANCEL_MS = 2000;

const inputRequestsSchema = z
  .record(z.string().max(200), inputRequestSchema)
  .refine((requests) => Object.keys(requests).length <= MAX_INPUTS)
  .default({});

const taskSchema = z.object({
  taskId: z.string(),
  status: z.string(),
  statusMessage: z.string().optional(),
  pollIntervalMs: z.number().default(PAUSE_MS),
  inputRequests: z.unknown().optional(),
  result: opaqueObject.optional(),
  error: z.object({ code: z.int().optional(), message: z.string(), data: z.unknown().optional() }).optional(),
});

/** The request that a call stands for. */
export function toRequest({ tool, args }: RunningCall): { method: string; params: JsonObject } {
  const { method = 'tools/call', tool: name = tool.id } = tool.binding as McpBinding;
  return {
    method,
    params: method === 'tools/call' || method === 'prompts/get' ? { name, arguments: args } : args,
  };
}

async function collectInput({ call, signal }: Exchange, given: unknown): Promise<JsonObject> {
  const requests = withBoundedErrors(inputRequestsSchema).safeParse(given).data;
  if (!requests)
    throw new Problem('upstream_failed', 'The MCP server asked for input in a form that MCP does not have.');
  if (Object.keys(requests).length === 0) return sleep(PAUSE_MS, {}, { signal });
  const answers = Object.entries(await call.requestInput(requests, signal)).map(([name, answer]) => {
    if ('result' in answer) return [name, answer.result];
    throw new Problem(
      'input_unavailable',
      `The client refused the MCP server's request: ${answer.error.message}`,
    );
  });
  return Object.fromEntries(answers) as JsonObject;
}

/** Since 2026 a server asks for input by answering, and is sent the request again with the input. */
async function requestWithInput(connection: McpConnection, exchange: Exchange): Promise<JsonObject> {
  const { method, params } = toRequest(exchange.call);
  let extra: JsonObject = {};
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const result = await connection.requestFor(exchange, method, { ...params, ...extra });
    if (result.resultType !== 'input_required') return result;
    extra = {
      inputResponses: await collectInput(exchange, result.inputRequests),
      requestState: result.requestState,
    };
  }
  throw new Problem('upstream_failed', `The MCP server asked for input more than ${MAX_ROUNDS} times.`);
}

async function pollTask(connection: McpConnection, exchange: Exchange, taskId: string): Promise<JsonObject> {
  const { signal } = exchange;
  for (;;) {
    const task = taskSchema.parse(await connection.requestFor(exchange, 'tasks/get', { taskId }));
    if (task.status === 'completed' && task.result) return task.result;
    if (task.status === 'input_required') {
      const inputResponses = await collectInput(exchange, task.inputRequests);
      await connection.requestFor(exchange, 'tasks/update', { taskId, inputResponses });
    } else if (task.status === 'failed' && task.error?.code !== undefined) {
      const { ProtocolError } = await loadSdk();
      throw new ProtocolError(task.error.code, task.error.message, task.error.data);
    } else if (task.status !== 'working') {
      const cause = task.error?.message ?? task.statusMessage ?? '';
      throw new Problem('upstream_failed', `The MCP server's task ended as ${task.status}. ${cause}`.trim());
    }
    await sleep(Math.min(Math.max(task.pollIntervalMs, PAUSE_MS), MAX_PAUSE_MS), undefined, { signal });
  }
}

async function awaitTask(connection: McpConnection, exchange: Exchange, taskId: string): Promise<JsonObject> {
  exchange.taskId = taskId;
  exchange.call.reportTask();
  try {
    return await (connection.isModern
      ? pollTask(connection, exchange, taskId)
      : connection.requestFor(exchange, 'tasks/result', { taskId }));
  } catch (error) {
    await connection.request('tasks/cancel', { taskId }, { timeout: CANCEL_MS }).catch(() => undefined);
    throw error;
  }
}

async function send(connection: McpConnection, exchange: Exchange): Promise<ToolResult> {
  const { call, signal } = exchange;
  const { method, params } = toRequest(call);
  if (method === 'resources/list')
    return toOtherResult(method, {
      resources: await listAll(call.tenant.id, connection, method, 'resources', signal),
    });
  const result =
    (call.tool.binding as McpBinding).needsTask && !connection.isModern
      ? await connection.requestFor(exchange, method, { ...params, task: {} })
      : await requestWithInput(connection, exchange);
  if (method !== 'tools/call') return toOtherResult(method, result);
  const { taskId } = result.resultType === 'task' ? result : asObject(result.task);
  return toToolResult(
    call,
    typeof taskId === 'string' ? await awaitTask(connection, exchange, taskId) : result,
  );
}

/**
 * Sends a call to its server, once, and gives the result. If the server or the client's lack of a capability
 * gave a JSON-RPC error, the result's `data.rpcError` has it. `around` wraps the work, for the transport.
 */
export async function relay(
  connection: McpConnection,
  call: RunningCall,
  around: (exchange: Exchange, work: () => Promise<ToolResult>) => Promise<ToolResult> = (_, work) => work(),
): Promise<ToolResult> {
  const { ProtocolError, ProtocolErrorCode } = await loadSdk();
  const toFailure = (error: unknown): ToolResult => {
    if (error instanceof ProtocolError) {
      const { code, message, data } = error;
      const output = `The MCP server failed: ${message}`;
      return {
        output,
        error: { code: 'upstream_failed', message: output },
        data: { rpcError: { code, message, data } },
      };
    }
    if (!(error instanceof Problem) || !error.extra.requiredCapabilities) throw error;
    const { code, message, extra } = error;
    const rpcError = { code: ProtocolErrorCode.MissingRequiredClientCapability, message, data: extra };
    return { output: message, error: { code, message }, data: { rpcError } };
  };
  return connection.exchange(call, async (exchange) => {
    const result = await around(exchange, () => send(connection, exchange)).catch(toFailure);
    const { inputRefusal } = exchange;
    if (!result.error || !inputRefusal) return result;
    return { ...result, error: { code: inputRefusal.code, message: inputRefusal.message } };
  });
}
