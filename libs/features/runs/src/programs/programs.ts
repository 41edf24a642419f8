import { Injectable, Module } from '@nestjs/common';
import {
  CallsModule,
  isTransient,
  InMemoryParents,
  Runtimes,
  type AwaitedChildren,
  type RunningCall,
  type Runtime,
  type ToolResult,
} from '#execution/calls';
import { CallSandboxesModule, copyHostPrograms, ToolChannel, ToolChannelModule } from '#execution/runtimes';
import { Output, Sandboxes } from '#execution/sandbox';
import { Config } from '#platform/config';
import { TenantLimiter, TenantPermit, Lifecycle, mapPaced, runPaced } from '#platform/process';
import { parseStored, Problem, type CallError, type ProgramBinding } from '#shared/contracts';
import { RunEngine } from '../engine.js';
import { RunsModule } from '../runs.module.js';
import { StepStore } from '../step-store.js';
import { Journal } from './journal.js';
import { ProgramAttempt, type ProgramSource, type ProgramResult } from './program-attempt.js';
import { ProgramHost } from './program-host.js';
import { toFailure, toSuccess } from './program-result.js';
import { ProgramFailure, programStepSchema } from './program-steps.js';

/** A program may be what destroys its sandbox, so it is replayed only this often for that cause. */
const MAX_LOST_SANDBOXES = 3;
const SANDBOX_RETRY_MS = 1000;

const isSandboxLost = ({ code }: CallError): boolean =>
  ['sandbox_failed', 'sandbox_unavailable'].includes(code);

/** Runs programs: those given to `run_code`, and as the runtime `program` those kept as skills. */
@Injectable()
export class Programs implements Runtime {
  /** By depth, since a parent that holds a permit must not keep its children from one. */
  private readonly largePrograms: TenantLimiter[] = [];

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly engine: RunEngine,
    private readonly steps: StepStore,
    private readonly parents: InMemoryParents,
    private readonly channel: ToolChannel,
    private readonly sandboxes: Sandboxes,
    runtimes: Runtimes,
  ) {
    runtimes.register('program', this);
  }

  unavailable(): string | undefined {
    return this.sandboxes.unavailable();
  }

  run(call: RunningCall): Promise<ToolResult> {
    return this.runSource(call, { code: (call.tool.binding as ProgramBinding).code, args: call.args });
  }

  runSource(call: RunningCall, source: ProgramSource): Promise<ToolResult> {
    return this.engine.resume(call, async (stored) => {
      const earlier = await mapPaced(call.tenant.id, stored, ({ plan }) =>
        parseStored(programStepSchema, plan),
      );
      const journal = new Journal(this.steps, call, earlier);
      const limiter = (this.largePrograms[call.depth] ??= new TenantLimiter({
        what: 'programs with large arguments',
        perTenant: 2,
        maxWaiting: 10_000,
      }));
      const permit = new TenantPermit(limiter, call.tenant.id, call.signal);
      try {
        return await this.parents.withChildren(call, (children) =>
          this.attempt(call, source, journal, children, permit),
        );
      } finally {
        permit.release();
      }
    });
  }

  private async attempt(
    call: RunningCall,
    source: ProgramSource,
    journal: Journal,
    children: AwaitedChildren,
    permit: TenantPermit,
  ): Promise<ToolResult> {
    const { parents, channel, lifecycle } = this;
    const attempt = new ProgramAttempt(
      { parents, channel, stopping: lifecycle.stopping, permit },
      call,
      source,
      journal,
      children,
    );
    // Only Node's own reports go to stderr.
    const output = new Output(this.config.sandboxOutputBytes, (chunk) => {
      if (chunk.stream === 'stdout' && !attempt.isReplaying) call.emit(chunk);
    });
    let { failure } = journal;
    if (!failure) {
      try {
        const outcome = await this.runInSandbox(call, attempt, children, output);
        if (!('resultJson' in outcome)) return outcome;
        const unawaited = outcome.unawaited.flatMap((index) => journal.endings.get(index) ?? []);
        return await runPaced(call.tenant.id, () =>
          toSuccess(output.stdout, outcome, unawaited, call.maxDataBytes),
        );
      } catch (error) {
        // The executor puts the reason for the stop in place of this error.
        if (call.signal.aborted) return { output: output.stdout, error: { code: 'stopped', message: '' } };
        if (isTransient(error) || !(error instanceof ProgramFailure || error instanceof Problem)) throw error;
        const note = { now: Date.now(), calls: [] };
        if (isSandboxLost(error) && journal.lostSandboxes < MAX_LOST_SANDBOXES) {
          await journal.add({ ...note, lostSandbox: true });
          return { output: '', waitFor: 'children', awaitedChildren: 0, waitMs: SANDBOX_RETRY_MS };
        }
        failure = { output: output.stdout, error: { code: error.code, message: error.message } };
        if (journal.unsettled.size > 0) await journal.add({ ...note, failure });
      }
    }
    const rest = await attempt.windDown();
    return Array.isArray(rest) ? toFailure(failure.output, failure.error, rest) : rest;
  }

  private runInSandbox(
    call: RunningCall,
    attempt: ProgramAttempt,
    children: AwaitedChildren,
    output: Output,
  ): Promise<ProgramResult | ToolResult> {
    const { tenant, user, keyId, source, signal } = call;
    // A program that took over the process could act for the next one, so only a key's own programs share it.
    const spec = {
      tenant,
      user,
      reuseKey: `program ${keyId} ${source?.digest ?? ''}`,
      setUp: copyHostPrograms,
    };
    return this.sandboxes.use(spec, { signal, output }, async (sandbox) => {
      const host = new ProgramHost(call, sandbox, this.config.programComputeMs);
      await host.clear();
      const outcome = await attempt.run(host);
      // An approval can take a day.
      if (children.held.length > 0) sandbox.mayBeKept = false;
      return outcome;
    });
  }
}

/** For workers. */
@Module({
  imports: [CallSandboxesModule, CallsModule, RunsModule, ToolChannelModule],
  providers: [Programs],
  exports: [Programs],
})
export class ProgramsModule {}
