import type { InputRequests } from '@modelcontextprotocol/server';
import type { Task, TaskStore } from '@modelcontextprotocol/server/ext/tasks';
import { asObject, idSchema, isFinal, type Call } from '#shared/contracts';
import { toAnswerer, type McpCaller } from './caller.js';
import { findRpcError } from './mcp-request.js';
import type { McpServices } from './mcp-services.js';

const POLL_INTERVAL_MS = 1000;
const MAX_RESPONSES = 100;

function toTask({ id, status, approval, createdAt, startedAt, finishedAt }: Call): Task {
  return {
    taskId: id,
    status: 'working',
    statusMessage: status === 'awaiting_approval' ? `Waiting for approval at ${approval?.url ?? ''}` : status,
    createdAt,
    lastUpdatedAt: finishedAt ?? startedAt ?? createdAt,
    ttlMs: null,
    pollIntervalMs: POLL_INTERVAL_MS,
  };
}

/** A task is a call: it has the call's id, and nothing more is stored. */
export function createTaskStore({ calls, results, inputs }: McpServices, caller: McpCaller): TaskStore {
  const { principal } = caller;
  return {
    create: ({ context }) => Promise.resolve(toTask(context?.call as Call)),

    async get(id) {
      const call = await calls.find(principal, id);
      if (!call) return undefined;
      const pending = call.status === 'running' ? await inputs.take(toAnswerer(caller), call.id) : [];
      if (pending.length > 0) {
        const inputRequests = Object.fromEntries(
          pending.map((input) => [input.id, input.request]),
        ) as InputRequests;
        return { ...toTask(call), status: 'input_required', inputRequests };
      }
      if (!isFinal(call.status)) return { ...toTask(call), status: 'working' };
      if (call.status === 'cancelled') return { ...toTask(call), status: 'cancelled' };
      const rpcError = findRpcError(call);
      if (rpcError) {
        const { code, message, data } = rpcError;
        return { ...toTask(call), status: 'failed', error: { code, message, data } };
      }
      return { ...toTask(call), status: 'completed', result: (await results.toResult(caller, call)).result };
    },

    async update(id, responses) {
      const call = await calls.find(principal, id);
      if (!call) return false;
      for (const [inputId, result] of Object.entries(responses).slice(0, MAX_RESPONSES))
        if (idSchema.safeParse(inputId).success)
          await inputs.answer(toAnswerer(caller), call.id, inputId, { result: asObject(result) });
      return true;
    },

    async cancel(id) {
      const call = await calls.find(principal, id);
      if (call) await calls.cancel(principal, id);
      return call !== undefined;
    },
  };
}
