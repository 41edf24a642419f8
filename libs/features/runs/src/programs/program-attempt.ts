import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type {
  ChildEnding,
  ChildRequest,
  AwaitedChildren,
  InMemoryParents,
  RunningCall,
  ToolResult,
} from '#execution/calls';
import type { ToolChannel } from '#execution/runtimes';
import { mapPaced, measureParsedJson, type TenantPermit, runPaced } from '#platform/process';
import {
  asObject,
  MAX_CHILD_CALLS,
  MIB,
  Problem,
  RUN_TOOL,
  type Call,
  type JsonObject,
  type RefusedCall,
} from '#shared/contracts';
import type { Journal } from './journal.js';
import type { HostReply, ProgramHost } from './program-host.js';
import { ProgramFailure, type ProgramEvent } from './program-steps.js';

/** A program that hears nothing for this long is parked. */
const IDLE_MS = 3000;
const MAX_TIMER_WAITS = 1000;
/** Of all its calls together, since every attempt loads them. */
const MAX_ARGUMENT_CHARS = 32 * MIB;
/** The same, once parsed. */
const MAX_ARGUMENT_BYTES = 128 * MIB;
/** With more, a program needs a permit. It gives that up when it is parked, so it never keeps its children waiting. */
const SMALL_ARGUMENT_BYTES = 8 * MIB;

export interface ProgramSource {
  code: string;
  args: JsonObject;
}

export type ProgramResult = NonNullable<HostReply['returned']>;

function countTokens(child: Call | RefusedCall): number | undefined {
  const { tokens } = child.status !== 'refused' && child.tool === RUN_TOOL ? asObject(child.data) : {};
  return typeof tokens === 'number' ? tokens : undefined;
}

function diverged(cause: string): ProgramFailure {
  return new ProgramFailure('program_diverged', `The program could not be resumed: ${cause}`);
}

/** An error that nothing handled is the likely cause of a wait that never ends. */
function endlessWait(
  code: 'program_stuck' | 'timer_limit',
  message: string,
  { unhandled }: HostReply,
): ProgramFailure {
  return new ProgramFailure(code, unhandled ? `${message} ${unhandled}` : message);
}

/** One stretch of a program in memory: the replay of its journal, then new steps until it ends or is parked. */
export class ProgramAttempt {
  /** What is printed meanwhile was streamed by an earlier attempt. */
  isReplaying = true;
  private argumentChars = 0;
  private argumentBytes = 0;
  private startedCalls = 0;
  /** Of the agent run that was last given to the program. They count in the budget of a run above it. */
  private childTokens?: number;

  constructor(
    private readonly services: {
      parents: InMemoryParents;
      channel: ToolChannel;
      stopping: AbortSignal;
      permit: TenantPermit;
    },
    private readonly call: RunningCall,
    private readonly source: ProgramSource,
    private readonly journal: Journal,
    private readonly children: AwaitedChildren,
  ) {}

  /** Gives what the program returned, or how to park it. Throws a `ProgramFailure` if it failed. */
  async run(host: ProgramHost): Promise<ProgramResult | ToolResult> {
    let reply = await this.replay(host);
    this.isReplaying = false;
    reply ??= await this.takeStep(host, { type: 'start', seed: randomBytes(16).toString('hex') });
    for (;;) {
      if (reply.failure) throw new ProgramFailure(reply.failure.code, reply.failure.message);
      if (reply.returned && this.journal.unsettled.size === 0) return reply.returned;
      if (this.journal.unsettled.size === 0 && reply.wakeAt === undefined) {
        const message =
          'The program is waiting for a promise that nothing can settle: no call or timer is left.';
        throw endlessWait('program_stuck', message, reply);
      }
      const event = await this.waitForEvent(reply.wakeAt);
      if (!event) return this.park(reply.wakeAt);
      if (event.type === 'timer' && this.journal.timerCount >= MAX_TIMER_WAITS)
        throw endlessWait('timer_limit', `A program may wait for a timer ${MAX_TIMER_WAITS} times.`, reply);
      reply = await this.takeStep(host, event);
    }
  }

  /** For a program that has failed: cancels its held calls and waits for the rest. Gives their endings, or how to park. */
  async windDown(): Promise<ChildEnding[] | ToolResult> {
    const endings: ChildEnding[] = [];
    await this.startCalls();
    await this.children.cancelHeld();
    while (this.children.next || this.children.unfinished > 0) {
      const event = await this.waitForEvent();
      if (event?.type !== 'child') return this.park();
      endings.push(event);
    }
    return endings;
  }

  private async replay(host: ProgramHost): Promise<HostReply | undefined> {
    let reply: HostReply | undefined;
    let made = 0;
    for (const { event, now, calls } of this.journal.earlier) {
      if (!event) continue;
      if (reply?.returned || reply?.failure) throw diverged('in its replay it ended early.');
      reply = await this.send(host, event, now);
      const asked = await this.readCalls(reply);
      const differs = (index: number): boolean => !isDeepStrictEqual(asked[index], calls[index]);
      const indexes = [...Array(Math.max(asked.length, calls.length)).keys()];
      const index = await runPaced(this.call.tenant.id, () => indexes.find(differs));
      if (index !== undefined)
        throw diverged(`in its replay, call ${made + index + 1} is not the one that was made.`);
      made += calls.length;
    }
    return reply;
  }

  private async takeStep(host: ProgramHost, event: ProgramEvent): Promise<HostReply> {
    const { journal } = this;
    const [now, before] = [Date.now(), host.computedMs];
    const reply = await this.send(host, event, now);
    if (journal.callCount + reply.calls.length > MAX_CHILD_CALLS)
      throw new ProgramFailure(
        'call_limit',
        `A program may make ${MAX_CHILD_CALLS} calls, and this one asked for more.`,
      );
    const calls = await this.readCalls(reply);
    const tokens = event.type === 'child' ? this.childTokens : undefined;
    await journal.add({ now, event, calls, tokens, ms: Math.round(host.computedMs - before) });
    return reply;
  }

  private async send(host: ProgramHost, event: ProgramEvent, now: number): Promise<HostReply> {
    const { code, args } = this.source;
    switch (event.type) {
      case 'start':
        return host.ask({
          op: 'start',
          code,
          argsJson: JSON.stringify(args),
          seed: event.seed,
          now,
          maxCalls: MAX_CHILD_CALLS,
        });
      case 'timer':
        return host.ask({ op: 'step', now });
      case 'child':
        try {
          const child = await this.children.read(event);
          this.childTokens = countTokens(child);
          return await this.services.channel.deliver(this.call.tenant.id, host.ask, event.index, child, {
            now,
          });
        } catch (error) {
          if (!(error instanceof Problem) || error.code !== 'not_found') throw error;
          throw diverged(`the result of its call ${event.index + 1} is no longer kept.`);
        }
    }
  }

  private async readCalls({ calls }: HostReply): Promise<ChildRequest[]> {
    const { call, services } = this;
    for (const { args } of calls) this.argumentChars += args.length;
    if (this.argumentChars > MAX_ARGUMENT_CHARS)
      throw new ProgramFailure(
        'call_limit',
        `The arguments of a program's calls may total ${MAX_ARGUMENT_CHARS / MIB} MiB.`,
      );
    for (const bytes of await mapPaced(call.tenant.id, calls, ({ args }) => measureParsedJson(args)))
      this.argumentBytes += bytes;
    if (this.argumentBytes > MAX_ARGUMENT_BYTES)
      throw new ProgramFailure(
        'call_limit',
        `The arguments of a program's calls hold so many values that they take over ${MAX_ARGUMENT_BYTES / MIB} MiB of memory.`,
      );
    if (this.argumentBytes > SMALL_ARGUMENT_BYTES) await services.permit.acquire();
    return services.channel.readCalls(call.tenant.id, calls);
  }

  /** Makes the journal's new calls, or finds those that an earlier attempt made. */
  private async startCalls(): Promise<void> {
    const { unsettled, callCount } = this.journal;
    const requests = [...unsettled].filter(([index]) => index >= this.startedCalls);
    this.startedCalls = callCount;
    await this.children.start(requests).catch((error: unknown) => {
      if (!(error instanceof Problem) || error.code !== 'idempotency_conflict') throw error;
      throw diverged('another call was made in the place of one that it asks for.');
    });
  }

  /** The earliest child's ending or timer. Undefined if the program should be parked instead. */
  private async waitForEvent(wakeAt = Infinity): Promise<ProgramEvent | undefined> {
    const { children, services } = this;
    const mayWait = services.parents.releaseSlot(this.call);
    await this.startCalls();
    if (services.stopping.aborted) return undefined;
    const untilTimer = wakeAt - Date.now();
    const expectsNews = untilTimer < IDLE_MS || children.unfinished > children.held.length;
    // A timer can fire a millisecond early by `Date.now()`.
    await children.wait(mayWait && expectsNews ? Math.min(untilTimer + 1, IDLE_MS) : 0, services.stopping);
    if (wakeAt <= Math.min(Date.now(), children.next?.endedAt ?? Infinity)) return { type: 'timer' };
    const ending = children.take();
    return ending && { type: 'child', ...ending };
  }

  private park(wakeAt?: number): ToolResult {
    const { next, unfinished } = this.children;
    // An ending that was not taken counts as awaited, so that the program resumes at once.
    const waitMs = wakeAt === undefined ? undefined : Math.max(0, wakeAt - Date.now());
    return { output: '', waitFor: 'children', awaitedChildren: unfinished + (next ? 1 : 0), waitMs };
  }
}
