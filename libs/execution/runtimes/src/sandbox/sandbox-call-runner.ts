import { Injectable, Module } from '@nestjs/common';
import {
  CallsModule,
  Runtimes,
  type Instance,
  type InstanceSpec,
  type RunningCall,
  type ToolResult,
} from '#execution/calls';
import { Config } from '#platform/config';
import {
  Output,
  Sandboxes,
  SandboxModule,
  NetworkAccessFactory,
  Workspaces,
  type Sandbox,
  type SandboxSpec,
  type SandboxUse,
} from '#execution/sandbox';
import { activeTraceparent, inSpan } from '#platform/telemetry';
import { SandboxCallContext } from './sandbox-call-context.js';
import { SharedUses } from './shared-uses.js';

export interface CallSandboxSpec extends Omit<SandboxSpec, 'tenant' | 'user'> {
  /** In place of `reuseKey`: the sandbox is the call's instance. */
  instance?: Omit<InstanceSpec<Instance>, 'start'>;
}
type Work = (sandboxed: SandboxCallContext) => Promise<ToolResult>;

/** Runs a call's work in a sandbox of its tenant and user, with its web rights, timeout and output stream. */
@Injectable()
export class SandboxCallRunner {
  constructor(
    private readonly config: Config,
    private readonly sandboxes: Sandboxes,
    private readonly workspaces: Workspaces,
    private readonly networkFactory: NetworkAccessFactory,
    runtimes: Runtimes,
  ) {
    runtimes.holdLane('sandbox', sandboxes.driverChecked);
  }

  /** For `Runtime.unavailable`. */
  unavailable(): string | undefined {
    return this.sandboxes.unavailable();
  }

  /**
   * A `Problem` or a stop becomes a failed result that keeps what was printed. With the workspace
   * mounted, its limit is enforced and the files written under /data/out become artifacts.
   */
  run(
    call: RunningCall,
    spec: CallSandboxSpec,
    work: Work,
    output = this.streamedOutput(call),
  ): Promise<ToolResult> {
    return inSpan('sandbox', {}, () => this.runTraced(call, spec, work, output));
  }

  private async runTraced(
    call: RunningCall,
    spec: CallSandboxSpec,
    work: Work,
    output: Output,
  ): Promise<ToolResult> {
    const { signal } = call;
    const network = this.networkFactory.open({ ...call.egress, traceparent: activeTraceparent() });
    const sandboxed = new SandboxCallContext(call, output, network);
    const result = await this.withSandbox(call, spec, { signal, output, network }, (sandbox) => {
      sandboxed.sandbox = sandbox;
      return spec.workspace === 'mounted' ? this.inWorkspace(call, sandboxed, work) : work(sandboxed);
    }).catch((error: unknown) => sandboxed.toFailure(error));
    return sandboxed.explain(result);
  }

  private withSandbox(
    call: RunningCall,
    { instance, ...rest }: CallSandboxSpec,
    use: SandboxUse,
    work: (sandbox: Sandbox) => Promise<ToolResult>,
  ): Promise<ToolResult> {
    const spec = { ...rest, tenant: call.tenant, user: call.user };
    if (!instance) return this.sandboxes.use(spec, use, work);
    return call.useInstance(
      { ...instance, start: () => this.sandboxes.startInstance(spec, use.signal) },
      (sandbox) => this.sandboxes.resume(sandbox, use, () => work(sandbox)),
    );
  }

  /** Pass the output to `run`, to read it afterwards however the work ended. */
  streamedOutput(call: RunningCall): Output {
    return new Output(this.config.sandboxOutputBytes, (chunk) => call.emit(chunk));
  }

  private async inWorkspace(
    call: RunningCall,
    sandboxed: SandboxCallContext,
    work: Work,
  ): Promise<ToolResult> {
    const [result, workspace] = await this.workspaces.within(call, sandboxed.sandbox, async (workspace) => {
      sandboxed.workspace = workspace;
      return [await work(sandboxed), workspace] as const;
    });
    return sandboxed.attachWritten(result, workspace.written);
  }
}

@Module({
  imports: [CallsModule, SandboxModule],
  providers: [SandboxCallRunner, SharedUses],
  exports: [SandboxCallRunner, SharedUses, SandboxModule],
})
export class CallSandboxesModule {}
