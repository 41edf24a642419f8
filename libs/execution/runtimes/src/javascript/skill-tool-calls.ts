import { Injectable } from '@nestjs/common';
import { InMemoryParents, type ChildRequest, type AwaitedChildren, type RunningCall } from '#execution/calls';
import { Catalog, type ToolIndex } from '#execution/catalog';
import { MAX_CHILD_CALLS, Problem, type JavaScriptBinding } from '#shared/contracts';
import { ToolChannel } from '../children/tool-channel.js';
import type { AskHost, HostReply } from '../code/host-protocol.js';

/** The name of the skill or connector that a tenant installs to serve `callSigner`. */
const SIGNER = 'signer';
/** A skill cannot be replayed, so it waits in memory. */
const MAX_WAIT_MS = 15 * 60_000;

/** The host writes `callSigner` as a call of this name, with `{operation, params}`. */
const SIGNER_REQUEST = 'callSigner()';

function toSignerCall(tools: ToolIndex, request: ChildRequest): ChildRequest {
  if (request.flaw) return request;
  const { operation, params } = request.args as { operation?: string; params?: unknown };
  const tool = `${SIGNER}__${String(operation)}`;
  if (tools.find(tool)) return { tool, args: params };
  if (tools.find(SIGNER)) return { tool: SIGNER, args: request.args };
  const flaw = `No signer is set up for "${String(operation)}". An admin must install a skill or connector named "${SIGNER}" that has this tool.`;
  return { tool, args: null, flaw };
}

/** Serves the `callTool` and `callSigner` of an OwliaBot skill. */
@Injectable()
export class SkillToolCalls {
  constructor(
    private readonly catalog: Catalog,
    private readonly parents: InMemoryParents,
    private readonly channel: ToolChannel,
  ) {}

  /** Makes the calls that the host asks for, until the host gives the tool's own result. */
  serve(call: RunningCall, first: HostReply, ask: AskHost): Promise<HostReply> {
    const tenantId = call.tenant.id;
    return this.parents.withChildren(call, async (children) => {
      let reply = first;
      for (let made = 0; reply.calls;) {
        if (made + reply.calls.length > MAX_CHILD_CALLS)
          throw new Problem('forbidden', `A skill may make ${MAX_CHILD_CALLS} calls, and asked for more.`);
        const tools = await this.catalog.forTenant(tenantId);
        const requests = await this.channel.readCalls(tenantId, reply.calls);
        await children.start(requests.map((request) => [made++, this.prepare(call, tools, request)]));
        await this.waitForChild(call, children);
        const ending = children.take();
        if (!ending) throw new Problem('sandbox_failed', 'The skill broke the program that runs it.');
        reply = await this.channel.deliver(tenantId, ask, ending.index, await children.read(ending));
      }
      return reply;
    });
  }

  private prepare(call: RunningCall, tools: ToolIndex, wanted: ChildRequest): ChildRequest {
    const request = wanted.tool === SIGNER_REQUEST ? toSignerCall(tools, wanted) : wanted;
    if (call.source?.skill.onlyHosts && !(call.tool.binding as JavaScriptBinding).callsTools)
      return { ...request, flaw: 'This skill was installed without the permission to call other tools.' };
    const tool = tools.find(request.tool);
    const mayNeedSlot = tool?.lane === 'sandbox' || tool?.resumable;
    if (this.parents.releaseSlot(call) || !mayNeedSlot) return request;
    return { ...request, flaw: 'Too many skills and programs are waiting for calls. Try again shortly.' };
  }

  /** The skill's timeout is for its own work, and starts again after each call. */
  private async waitForChild(call: RunningCall, children: AwaitedChildren): Promise<void> {
    if (children.unfinished === 0) return;
    call.restartClock(MAX_WAIT_MS);
    await children.wait(MAX_WAIT_MS);
    if (!children.next)
      throw new Problem(
        'upstream_failed',
        `No call of the skill ended within ${MAX_WAIT_MS / 60_000} minutes.`,
      );
    call.restartClock();
  }
}
