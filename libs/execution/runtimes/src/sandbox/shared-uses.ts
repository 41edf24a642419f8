import { Injectable } from '@nestjs/common';
import type { RunningCall, ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import type { OutputChunk } from '#shared/contracts';
import {
  fileListSchema,
  Output,
  Sandboxes,
  NetworkAccessFactory,
  Workspaces,
  type FileList,
  type Sandbox,
  type SandboxSpec,
  type NetworkAccess,
} from '#execution/sandbox';
import { activeTraceparent } from '#platform/telemetry';
import { SandboxCallContext } from './sandbox-call-context.js';

/** Further calls keep their slots, which bounds them. */
const MAX_CALLS_IN_ONE_SLOT = 256;

interface SharedUse {
  overlap: string | null;
  first: RunningCall;
  calls: Set<RunningCall>;
  output: Output;
  network: NetworkAccess;
  /** Resolves once the sandbox is metered and on the network. */
  ready: Promise<unknown>;
  /** Ends the use, and gives the files that were written under /data/out. */
  end(): Promise<FileList>;
  /** Resolves when the sandbox is at rest again. */
  ended: Promise<unknown>;
}

interface SharedSandbox extends Pick<SandboxSpec, 'privateWorkspace'> {
  sandbox: Sandbox;
  /** Called as a use begins. The function that it gives is told what the program prints. */
  startLog(call: RunningCall): (chunk: OutputChunk) => void;
}

/** The files written under /data/out since the sandbox's use began. */
const listWritten = ({ channel }: Sandbox): Promise<FileList> =>
  channel.request('workspace.written', {}, fileListSchema);

function listChanged(before: FileList, after: FileList): FileList {
  const known = new Set(before.map((file) => JSON.stringify(file)));
  return after.filter((file) => !known.has(JSON.stringify(file)));
}

/**
 * Lets calls overlap in the sandbox of an instance. The first call begins a use with its rights, which are those of
 * every call with the same `overlap`, and the last call to leave ends it.
 */
@Injectable()
export class SharedUses {
  private readonly current = new WeakMap<Sandbox, SharedUse>();

  constructor(
    private readonly config: Config,
    private readonly sandboxes: Sandboxes,
    private readonly workspaces: Workspaces,
    private readonly networkFactory: NetworkAccessFactory,
  ) {}

  /** Unlike `SandboxCallRunner.run`, a stop leaves the sandbox alone: `work` must heed the call's signal. */
  async run(
    call: RunningCall,
    lent: SharedSandbox,
    work: (sandboxed: SandboxCallContext) => Promise<ToolResult>,
  ): Promise<ToolResult> {
    const use = await this.join(call, lent);
    const sandboxed = Object.assign(new SandboxCallContext(call, use.output, use.network), {
      sandbox: lent.sandbox,
    });
    let before: FileList = [];
    const working = use.ready.then(async () => {
      if (use.first !== call) before = await listWritten(lent.sandbox);
      return work(sandboxed);
    });
    await working.catch(() => undefined);
    const attach = async (written: FileList): Promise<ToolResult> =>
      sandboxed.attachWritten(await working, listChanged(before, written));
    const leave = async (): Promise<FileList> => {
      use.calls.delete(call);
      return use.calls.size === 0 ? use.end() : [];
    };
    const finish = async (): Promise<ToolResult> => {
      if (use.calls.size === 1) return attach(await leave());
      // The call leaves only after its files are read, so that no other call ends the use meanwhile.
      try {
        const result = await working;
        // A failure that took the sandbox with it keeps its own cause.
        if (result.error && lent.sandbox.channel.closed.aborted) return result;
        return await attach(await listWritten(lent.sandbox));
      } finally {
        await leave();
      }
    };
    return sandboxed.explain(await finish().catch((error: unknown) => sandboxed.toFailure(error)));
  }

  private async join(call: RunningCall, lent: SharedSandbox): Promise<SharedUse> {
    for (let use; (use = this.current.get(lent.sandbox)); await use.ended) {
      if (use.calls.size === 0 || use.overlap === null || use.overlap !== call.overlap) continue;
      use.calls.add(call);
      // The limit on output is for one call, and a busy server's use may never end.
      use.output.clear();
      if (use.calls.size <= MAX_CALLS_IN_ONE_SLOT) call.releaseSlot();
      return use;
    }
    return this.begin(call, lent);
  }

  private begin(first: RunningCall, lent: SharedSandbox): SharedUse {
    const { sandbox, privateWorkspace } = lent;
    const calls = new Set([first]);
    const log = lent.startLog(first);
    const output = new Output(this.config.sandboxOutputBytes, (chunk) => {
      log(chunk);
      for (const call of calls) call.emit(chunk);
    });
    const over = new AbortController();
    const network = this.networkFactory.open({
      ...first.egress,
      signal: over.signal,
      traceparent: activeTraceparent(),
      onContact: (host) => calls.forEach(({ egress }) => egress.onContact?.(host)),
      mask: (text) =>
        [...new Set([first, ...calls])].reduce((rest, { scrubber }) => scrubber.text(rest), text),
    });
    const [began, left] = [Promise.withResolvers<undefined>(), Promise.withResolvers<undefined>()];
    const spec = { tenant: first.tenant, user: first.user, privateWorkspace };
    const using = this.sandboxes.resume(sandbox, { signal: over.signal, output, network }, () =>
      this.workspaces.within(spec, sandbox, async (workspace) => {
        began.resolve(undefined);
        await left.promise;
        return workspace;
      }),
    );
    const ended = using
      .catch(() => undefined)
      .then(() => {
        this.current.delete(sandbox);
        over.abort();
      });
    // The calls that join give up their slots, so this slot stands for the sandbox as long as any runs.
    first.releaseSlot(ended);
    const end = async (): Promise<FileList> => {
      left.resolve(undefined);
      return (await using).written;
    };
    const use = {
      overlap: first.overlap,
      first,
      calls,
      output,
      network,
      ready: Promise.race([began.promise, using]),
      end,
      ended,
    };
    this.current.set(sandbox, use);
    return use;
  }
}
