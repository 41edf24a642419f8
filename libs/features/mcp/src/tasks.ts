import type { Task, TaskStore } from '@modelcontextprotocol/server/ext/tasks';
import { isFinal, type Call } from '#shared/contracts';
import type { McpCaller } from './caller.js';
import type { McpServices } from './mcp-services.js';

const POLL_INTERVAL_MS = 1000;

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
export function callsAsTasks({ calls, results }: McpServices, caller: McpCaller): TaskStore {
  const { principal } = caller;
  return {
    create: ({ context }) => Promise.resolve(toTask(context?.call as Call)),

    async get(id) {
      const call = await calls.find(principal, id);
      if (!call) return undefined;
      if (!isFinal(call.status)) return { ...toTask(call), status: 'working' };
      if (call.status === 'cancelled') return { ...toTask(call), status: 'cancelled' };
      return { ...toTask(call), status: 'completed', result: (await results.toResult(caller, call)).result };
    },

    // A call never asks its caller for input.
    update: async (id) => (await calls.find(principal, id)) !== undefined,

    async cancel(id) {
      const call = await calls.find(principal, id);
      if (call) await calls.cancel(principal, id);
      return call !== undefined;
    },
  };
}
