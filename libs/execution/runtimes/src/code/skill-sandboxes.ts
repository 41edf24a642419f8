import { Injectable } from '@nestjs/common';
import type { RunningCall, ToolResult } from '#execution/calls';
import { SkillStore, type SkillVersion } from '#execution/catalog';
import type { PythonBinding } from '#shared/contracts';
import type { Sandbox } from '#execution/sandbox';
import { SandboxCallRunner, type CallSandboxSpec } from '../sandbox/sandbox-call-runner.js';
import type { SandboxCallContext } from '../sandbox/sandbox-call-context.js';
import { askHost, hostProgram, toResult, type AskHost, type Host } from './host-protocol.js';
import { copySkill } from './layout.js';

/** A tool's timeout is for its own work. Starting a sandbox and importing the skill get this on top. */
export const START_MS = 30_000;

export function requireSource({ source, tool }: RunningCall): SkillVersion {
  if (!source) throw new Error(`${tool.id} does not belong to a skill.`);
  return source;
}

/** Runs calls in warm sandboxes that hold their skill's version. */
@Injectable()
export class SkillSandboxes {
  constructor(
    private readonly sandboxRunner: SandboxCallRunner,
    private readonly store: SkillStore,
  ) {}

  unavailable(): string | undefined {
    return this.sandboxRunner.unavailable();
  }

  /** `work` gets a placeholder for each secret that is set, and restarts the call's clock once it is ready. */
  use(
    call: RunningCall,
    work: (sandboxed: SandboxCallContext, secrets: Record<string, string>) => Promise<ToolResult>,
    spec: CallSandboxSpec = { workspace: 'mounted' },
  ): Promise<ToolResult> {
    const source = requireSource(call);
    const setUp = (sandbox: Sandbox): Promise<void> => {
      // A resident program may hold a pool of database connections, and not survive losing it.
      sandbox.keepsConnections = true;
      return this.copy(call.tenant.id, sandbox, source);
    };
    call.restartClock(START_MS);
    return this.sandboxRunner.run(
      call,
      { ...spec, reuseKey: source.owner + source.digest + (spec.reuseKey ?? ''), setUp },
      async (sandboxed) => work(sandboxed, await sandboxed.secrets(source.skill.secrets)),
    );
  }

  async copy(tenantId: string, sandbox: Sandbox, source: SkillVersion): Promise<void> {
    const files = await this.store.files(source, tenantId);
    await copySkill(tenantId, sandbox, files, await this.store.dependencies(source, tenantId));
  }

  /** Has the skill's resident host serve the call. */
  call(call: RunningCall, host: Host): Promise<ToolResult> {
    const { id: callId, tool, args, user, session } = call;
    const skill = requireSource(call).skill.name;
    return this.use(call, async ({ sandbox }, secrets) => {
      const program = hostProgram(host, secrets);
      const ask: AskHost = (request) => askHost(call.tenant.id, sandbox, program, request);
      const loaded = await ask({ op: 'load' });
      if (loaded.error != null) return toResult(loaded);
      call.restartClock();
      const { className } = tool.binding as PythonBinding;
      const request = {
        skill,
        tool: tool.id,
        className,
        args,
        callId,
        user,
        session,
        readOnly: tool.readOnly,
      };
      const reply = await ask({ op: 'call', ...request, secrets: Object.keys(secrets) });
      return toResult(reply.calls && host.serveCalls ? await host.serveCalls(reply, ask) : reply);
    });
  }
}
