import { Injectable } from '@nestjs/common';
import { Calls, isOutage } from '#execution/calls';
import { Catalog, restoreArgumentNames } from '#execution/catalog';
import {
  callRequestSchema,
  idSchema,
  invalid,
  isFinal,
  toFieldIssues,
  Problem,
  type Call,
  type JsonObject,
  type Principal,
} from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import type { McpCaller } from './caller.js';

/** Most calls end within this, and so need no stream of events. */
const QUICK_MS = 250;

export interface Waiting {
  waitMs: number;
  cancelled: AbortSignal;
  onProgress?: (message: string) => Promise<void>;
}

/** Starts calls and waits for them as MCP does: with progress, and stopping them when the client cancels. */
@Injectable()
export class McpCalls {
  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly catalog: Catalog,
    private readonly calls: Calls,
  ) {}

  async start(
    caller: McpCaller,
    tool: unknown,
    args: unknown,
    meta: JsonObject,
    waiting: Waiting,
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
    const quickMs = waiting.onProgress ? 0 : Math.min(QUICK_MS, waiting.waitMs);
    const accepted = await this.calls.submit(principal, request, quickMs, {
      ...caller.origin,
      traceparent,
      sender: 'model',
    });
    const call =
      accepted.status === 'awaiting_approval' ? accepted : await this.follow(principal, accepted, waiting);
    const isAbandoned = waiting.cancelled.aborted && !this.lifecycle.stopping.aborted;
    return isAbandoned && !isFinal(call.status) ? this.cancel(principal, call.id) : call;
  }

  /** Abandoning this wait does not cancel the call. */
  async collect(principal: Principal, id: unknown, waiting: Waiting): Promise<Call> {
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

  private async follow(
    principal: Principal,
    call: Call,
    { waitMs, cancelled, onProgress }: Waiting,
  ): Promise<Call> {
    if (isFinal(call.status) || waitMs === 0) return call;
    const timeUp = new AbortController();
    const timer = setTimeout(() => timeUp.abort(), waitMs);
    const signal = AbortSignal.any([timeUp.signal, cancelled, this.lifecycle.stopping]);
    let latest = call;
    try {
      for await (const { event, data } of await this.calls.events(principal, call.id, signal)) {
        if (event === 'status') latest = data;
        if (!isFinal(latest.status)) await onProgress?.(event === 'status' ? data.status : data.text);
      }
    } catch (error) {
      // The call was accepted, so the model must get its id, or it would make the call again.
      if (!isOutage(error)) throw error;
    } finally {
      clearTimeout(timer);
    }
    return latest;
  }
}
