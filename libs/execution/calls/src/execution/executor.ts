import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { SpanKind, SpanStatusCode, type Span } from '@opentelemetry/api';
import {
  errorMessage,
  isDeeperThan,
  KIB,
  MAX_RESULT_DEPTH,
  parseStored,
  predictionNote,
  Problem,
  riskSchema,
  type CallError,
  type Rehearsal,
} from '#shared/contracts';
import { DatabaseOutageError, isDatabaseOutage } from '#platform/database';
import { ConsequencePredictor } from '#execution/models';
import { inSpan, log } from '#platform/telemetry';
import { JsonMemory, runPaced } from '#platform/process';
import { failure } from '../store/call-row.js';
import { CallWriter, type ClaimedCall, type Ending } from '../store/call-writer.js';
import { CallUpdates } from '../store/call-updates.js';
import { RunningCallStore } from '../store/running-calls.js';
import { CallContexts, type CallContext } from './call-context.js';
import { dryRun, mergeAssessment } from './dry-run.js';
import { ParentCalls } from './parent-calls.js';
import { Leases, stopIfLapsed, type Lease } from './leases.js';
import type { ResumeCondition, RunningCall, ToolResult } from './runtime.js';
import { Runtimes } from './runtimes.js';
import { NO_MEMORY, timedOut, WORKER_LOST, type StopReason } from './stop-reasons.js';

/** How long a stopped tool has to hand over its partial output. */
const STOP_GRACE_MS = 5000;
const RETRY_MS = 250;
/** For a call this quick, listeners get the final status only, and no `running`. */
const QUICK_MS = 50;
const SMALL_JSON_CHARS = 16 * KIB;
const MEMORY_WAIT_MS = 60_000;

type RuntimeResult = ToolResult & { rehearsal?: Rehearsal };
type Outcome = Pick<Ending, 'status' | 'result' | 'risk'> & Pick<ToolResult, 'waitFor'> & ResumeCondition;

function toCallError(error: unknown): CallError {
  if (error instanceof DatabaseOutageError)
    return { code: 'unavailable', message: `${error.message} The effect may or may not have happened.` };
  return { code: error instanceof Problem ? error.code : 'tool_error', message: errorMessage(error) };
}

function describeCutTimeout({ tool, args, timeoutMs }: RunningCall): string {
  const seconds = args[tool.timeoutArgument ?? ''];
  if (typeof seconds !== 'number' || seconds * 1000 <= timeoutMs) return '';
  return `\n[The timeout was cut from ${seconds} to ${timeoutMs / 1000} seconds, the most that this call may take.]`;
}

function markSpanIfFailed(span: Span, outcome: Outcome): Outcome {
  const { error } = outcome.result;
  if (error) span.setStatus({ code: SpanStatusCode.ERROR }).setAttribute('error.type', error.code);
  return outcome;
}

/** Settles like `work`, or rejects once the grace after an abort is over. */
function withinGrace<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => setTimeout(reject, STOP_GRACE_MS, signal.reason).unref());
    work.then(resolve, reject);
  });
}

/** Takes one call from its claim to a final status. */
@Injectable()
export class Executor {
  /** By depth, since a parent that holds memory must not keep its children from it. */
  private readonly argumentMemory: JsonMemory[] = [];
  private readonly resultMemory = new JsonMemory();

  constructor(
    private readonly writer: CallWriter,
    private readonly runningCalls: RunningCallStore,
    private readonly updates: CallUpdates,
    private readonly leases: Leases,
    private readonly contexts: CallContexts,
    private readonly runtimes: Runtimes,
    private readonly parents: ParentCalls,
    private readonly predictor: ConsequencePredictor,
  ) {}

  /** `askedAt` is when the claim was sent. */
  async execute(call: ClaimedCall, askedAt: number, releaseSlot: RunningCall['releaseSlot']): Promise<void> {
    const lease = this.leases.hold(call, askedAt);
    const { id, attempt, startedAt } = call;
    const notice = setTimeout(
      () => this.updates.publish([{ id, status: 'running', attempt, startedAt }]),
      QUICK_MS,
    );
    const queue = { kind: SpanKind.CONSUMER, traceparent: call.traceparent, startTime: call.queuedAt };
    const attributes = {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': call.tool,
      'gen_ai.tool.call.id': call.id,
      'skillyard.tier': call.tier,
    };
    let freeResult: (() => void) | undefined;
    const reserveMemory = async (json: string): Promise<void> => {
      if (json.length > SMALL_JSON_CHARS)
        freeResult ??= await this.resultMemory.reserve(call.tenantId, json, lease.controller.signal);
    };
    try {
      await inSpan(`process ${call.lane}.${call.tier}`, queue, async () => {
        const outcome = await inSpan(`execute_tool ${call.tool}`, { attributes }, async (span) =>
          markSpanIfFailed(span, await this.runCall(lease, { releaseSlot, reserveMemory })),
        );
        await this.settle(lease, outcome);
      });
    } finally {
      freeResult?.();
      clearTimeout(notice);
      this.leases.release(lease);
    }
  }

  private async settle(lease: Lease, outcome: Outcome): Promise<void> {
    const { call } = lease;
    const { id, tenantId, tool, parentId } = call;
    const { status, waitFor } = outcome;
    if (waitFor) {
      // From here on, a child that ends on this worker must wake its parent.
      this.leases.release(lease);
      await this.parents.park(call, outcome);
      // The last child may have ended while the parent was still running.
      if (waitFor === 'children') await this.parents.wake(call);
      return;
    }
    // A call that may be repeated is left for the sweeper to queue again.
    if (status === 'interrupted' && call.attempt < call.maxAttempts) return;
    await this.record(lease, outcome);
    log.info({ callId: id, tenantId, tool, status }, 'call ended');
    if (parentId && !this.leases.holds(parentId)) await this.parents.wake({ tenantId, id: parentId });
  }

  private async runCall(
    lease: Lease,
    controls: Pick<RunningCall, 'releaseSlot' | 'reserveMemory'>,
  ): Promise<Outcome> {
    const { call, controller } = lease;
    const { signal } = controller;
    let timer: NodeJS.Timeout | undefined;
    const restartClock = (extraMs = 0): void => {
      clearTimeout(timer);
      timer = setTimeout(() => controller.abort(timedOut(call.timeoutMs)), call.timeoutMs + extraMs);
    };
    restartClock();
    let freeArguments;
    try {
      call.args ||= await this.readArguments(lease);
      if (call.args.length > SMALL_JSON_CHARS) {
        const memory = (this.argumentMemory[call.depth] ??= new JsonMemory());
        clearTimeout(timer);
        timer = setTimeout(() => controller.abort(NO_MEMORY), call.timeoutMs + MEMORY_WAIT_MS);
        freeArguments = await memory.reserve(call.tenantId, call.args, signal);
        restartClock();
      }
      const context = await this.contexts.open(call, { signal, restartClock, ...controls });
      const predicting = this.predict(lease);
      const given = await withinGrace(this.run(lease, context), signal).catch(
        (error: unknown): RuntimeResult => ({
          output: signal.aborted ? '' : toCallError(error).message,
          error: toCallError(error),
        }),
      );
      // A tool that finished its work despite a late stop has succeeded.
      const stop = given.error && signal.aborted ? (signal.reason as StopReason) : undefined;
      const result = await context.conclude(
        stop ? { ...given, output: given.output || stop.message, error: stop } : given,
      );
      const prediction = await predicting;
      result.output += describeCutTimeout(context) + predictionNote(prediction);
      return {
        status: stop?.status ?? (result.error ? 'failed' : 'succeeded'),
        result,
        risk: mergeAssessment(call.risk, { rehearsal: given.rehearsal, prediction }),
        waitFor: given.waitFor,
        waitMs: given.waitMs,
        awaitedChildren: given.awaitedChildren,
      };
    } catch (err) {
      if (signal.aborted && err === signal.reason) {
        const { status, code, message } = err as StopReason;
        return { status, result: failure({ code, message }) };
      }
      if (err instanceof Problem) return { status: 'failed', result: failure(toCallError(err)) };
      log.error({ err, callId: call.id }, 'call could not be run or its result kept');
      const message = 'The worker failed. The effect may or may not have happened.';
      return {
        status: isDatabaseOutage(err) ? 'interrupted' : 'failed',
        result: failure({ code: 'internal', message }),
      };
    } finally {
      freeArguments?.();
      clearTimeout(timer);
    }
  }

  /** Retries through a database outage until the call is stopped, as it is when its lease lapses. */
  private async readArguments({ call, controller }: Lease): Promise<string> {
    for (;;) {
      controller.signal.throwIfAborted();
      try {
        const args = await this.runningCalls.readArguments(call);
        if (args !== undefined) return args;
        controller.abort(WORKER_LOST);
      } catch (error) {
        if (!isDatabaseOutage(error)) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  /** The prediction runs alongside the call and never delays it. A held call already has a prediction. */
  private async predict({ call, controller }: Lease): Promise<string | undefined> {
    if (call.risk === null) return undefined;
    return parseStored(riskSchema, call.risk).prediction ?? this.predictor.predict(call, controller.signal);
  }

  private async run(lease: Lease, context: CallContext): Promise<RuntimeResult> {
    // The process may have been frozen since the claim, and the sweeper may have ended the call.
    stopIfLapsed(lease);
    context.signal.throwIfAborted();
    const runtime = this.runtimes.forBinding(context.tool.binding);
    const given = context.isDryRun
      ? await dryRun(runtime, context, context.decision)
      : { note: context.tool.noteUnusedArguments?.(context.args), ...(await runtime.run(context)) };
    if (!(await runPaced(context.tenant.id, () => isDeeperThan(MAX_RESULT_DEPTH, given.data)))) return given;
    const message = `The tool's data is nested more than ${MAX_RESULT_DEPTH} levels deep.`;
    return { ...given, data: null, error: given.error ?? { code: 'bad_reply', message } };
  }

  /** Retries through a database outage while the lease lasts, so that the call does not end `interrupted`. */
  private async record({ call, until }: Lease, outcome: Outcome): Promise<void> {
    for (;;) {
      try {
        await this.writer.end({ call, from: 'running', actor: 'worker', ...outcome });
        return;
      } catch (error) {
        if (!isDatabaseOutage(error) || performance.now() > until) throw error;
        await sleep(RETRY_MS);
      }
    }
  }
}
