import { Injectable } from '@nestjs/common';
import { Calls, isTransient, ignoreTransient } from '#execution/calls';
import { Catalog, restoreArgumentNames } from '#execution/catalog';
import {
  callRequestSchema,
  idSchema,
  invalid,
  isFinal,
  isMcpBinding,
  toFieldIssues,
  Problem,
  type Call,
  type JsonObject,
  type Principal,
} from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import { OutputLog } from '#platform/redis';
import { log } from '#platform/telemetry';
import type { McpCaller } from './caller.js';
import type { InputRelay } from './input-relay.js';
import type { LogRelay } from './log-relay.js';
import type { ProgressReporter } from './progress.js';

/** Most calls end within this, and so need no stream of events. */
const QUICK_MS = 250;
/** Under the minute after which most clients give up. */
const WAIT_MS = 50_000;

export interface WaitOptions {
  /** Absent: as long as the client can be expected to wait. */
  waitMs?: number;
  /** The wait also ends once an MCP server has made a task of the call. */
  untilTask?: boolean;
  cancelled: AbortSignal;
  progress?: ProgressReporter;
  logs?: LogRelay;
  input?: InputRelay;
}

/** Starts calls and waits for them as MCP does: with progress, and stopping them when the client cancels. */
@Injectable()
export class McpCalls {
  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly catalog: Catalog,
    private readonly calls: Calls,
    private readonly outputLog: OutputLog,
  ) {}

  async start(
    caller: McpCaller,
    tool: unknown,
    args: unknown,
    meta: JsonObject,
    waiting: WaitOptions,
  ): Promise<Call> {
    const { principal } = caller;
    const parsed = callRequestSchema.safeParse({
      tool,
      args,
      // A header is set by whoever configured the client, so it wins over what the client adds.
      user: caller.user ?? meta['skillyard/user'],
      session: caller.session ?? meta['skillyard/session'] ?? caller.connection,
    });
    if (!parsed.success) throw invalid('invalid_request', 'Bad call', toFieldIssues(parsed.error));
    const request = parsed.data;
    const found = (await this.catalog.forTenant(principal.tenantId)).find(request.tool);
    request.args = await restoreArgumentNames(principal.tenantId, found, request.args);
    const traceparent = typeof meta.traceparent === 'string' ? meta.traceparent : caller.origin.traceparent;
    const { progress, logs, input } = waiting;
    const needsEvents = progress ?? (logs && found && isMcpBinding(found.binding));
    const quickMs = needsEvents ? 0 : Math.min(QUICK_MS, waiting.waitMs ?? QUICK_MS);
    const accepted = await this.calls.submit(principal, request, quickMs, {
      ...caller.origin,
      traceparent,
      sender: 'model',
      client: input && { ...input.client, logLevel: logs?.level },
    });
    return accepted.status === 'awaiting_approval'
      ? accepted
      : this.followOrCancel(principal, accepted, waiting);
  }

  /** For a request that is sent again with input. Undefined unless this key made that call, to that tool. */
  async resume(
    principal: Principal,
    id: string,
    tool: unknown,
    waiting: WaitOptions,
  ): Promise<Call | undefined> {
    const call = await this.find(principal, id);
    const named = (await this.catalog.forTenant(principal.tenantId)).find(String(tool));
    if (call?.keyId !== principal.keyId || call.tool !== named?.name) return undefined;
    return this.followOrCancel(principal, call, waiting);
  }

  /** Abandoning this wait does not cancel the call. */
  async collect(principal: Principal, id: unknown, waiting: WaitOptions): Promise<Call> {
    const call = await this.find(principal, id);
    if (!call) throw new Problem('not_found', 'This key made no call with that id.');
    return this.follow(principal, call, waiting);
  }

  async find(principal: Principal, id: unknown): Promise<Call | undefined> {
    const parsed = idSchema.safeParse(id);
    if (!parsed.success) return undefined;
    return this.calls.get(principal, parsed.data).catch((error: unknown) => {
      if (error instanceof Problem && error.code === 'not_found') return undefined;
      throw error;
    });
  }

  /** A call that has already ended is left unchanged. */
  cancel(principal: Principal, id: string): Promise<Call> {
    return this.calls.cancel(principal, id).catch((error: unknown) => {
      if (error instanceof Problem && error.code === 'conflict') return this.calls.get(principal, id);
      throw error;
    });
  }

  private async followOrCancel(principal: Principal, accepted: Call, waiting: WaitOptions): Promise<Call> {
    const call = await this.follow(principal, accepted, waiting);
    const isAbandoned = waiting.cancelled.aborted && !this.lifecycle.stopping.aborted;
    return isAbandoned && !isFinal(call.status) ? this.cancel(principal, call.id) : call;
  }

  private async follow(principal: Principal, call: Call, waiting: WaitOptions): Promise<Call> {
    const { waitMs, untilTask, cancelled, progress, logs, input } = waiting;
    if (isFinal(call.status) || waitMs === 0) return call;
    const binding = (await this.catalog.forTenant(principal.tenantId).catch(ignoreTransient))?.find(
      call.tool,
    )?.binding;
    const isRelayed = binding !== undefined && isMcpBinding(binding);
    // As the server itself would, unless handing the call back is the only way to outlast the client's timeout.
    const waitsToEnd =
      isRelayed &&
      waitMs === undefined &&
      call.status !== 'awaiting_approval' &&
      (progress !== undefined || binding.runtime === 'mcp' || binding.method !== undefined);
    const over = new AbortController();
    const timer = waitsToEnd ? undefined : setTimeout(() => over.abort(), waitMs ?? WAIT_MS);
    const deliver = async (): Promise<void> => {
      // The time that a person takes to answer is not the call's.
      if (await input?.deliver(call.id).catch((err: unknown) => log.warn({ err }, 'input not delivered')))
        clearTimeout(timer);
      if (input?.result) over.abort();
    };
    let delivering = Promise.resolve();
    const deliverNext = (): void => void (delivering = delivering.then(deliver));
    const unwatch = isRelayed && input?.client.answers.length ? input.watch(call.id, deliverNext) : undefined;
    if (unwatch) deliverNext();
    progress?.keepAlive();
    const signal = AbortSignal.any([over.signal, cancelled, this.lifecycle.stopping]);
    let latest = call;
    try {
      for await (const event of await this.calls.events(principal, call.id, signal)) {
        if (event.event === 'status') latest = event.data;
        else if (untilTask && event.data.task) over.abort();
        await progress?.report(event, isRelayed);
        await logs?.report(event);
      }
    } catch (error) {
      // The call was accepted, so the model must get its id, or it would make the call again.
      if (!isTransient(error)) throw error;
    } finally {
      clearTimeout(timer);
      progress?.stop();
      unwatch?.();
    }
    await delivering;
    // A task's request for input may arrive before the news of the task. The client then gets it through the task.
    if (untilTask && input?.result && (await this.isServersTask(call.id))) input.result = undefined;
    return latest;
  }

  private async isServersTask(callId: string): Promise<boolean> {
    const entries = await this.outputLog.read(callId).catch(() => []);
    return entries.some(({ chunk }) => chunk.task);
  }
}
