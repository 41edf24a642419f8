import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import {
  Calls,
  ChildCalls,
  describeHold,
  isImage,
  isOutage,
  ModelResults,
  type RunningCall,
  type ToolResult,
} from '#execution/calls';
import {
  isFinal,
  parseStored,
  withoutPrediction,
  type Call,
  type Principal,
  type RefusedCall,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { StepStore, type StoredStep } from './step-store.js';
import { outcomesSchema, planSchema, type Cost, type Outcome, type Plan } from './steps.js';

export interface DoneStep<StepPlan extends Plan> {
  plan: StepPlan;
  outcomes: Outcome[];
}

/** Chooses the next step from those done, or ends the run. This is all that agents, sequences and flows differ in. */
export type Planner<StepPlan extends Plan> = (
  done: DoneStep<StepPlan>[],
) => Promise<StepPlan | ToolResult> | StepPlan | ToolResult;

export function totalCost(steps: DoneStep<Plan>[]): Cost {
  const cost = { ms: 0, tokens: 0 };
  for (const { plan, outcomes } of steps) {
    cost.ms += (plan.ms ?? 0) + Math.max(0, ...outcomes.map(({ ms }) => ms));
    cost.tokens += outcomes.reduce((sum, { tokens }) => sum + tokens, plan.tokens ?? 0);
  }
  return cost;
}

/**
 * Runs a `resumable` tool as stored steps. Each is committed before its calls are made, and those are keyed
 * by parent and position, so that starting over after a wait or a crash repeats nothing.
 */
@Injectable()
export class RunEngine {
  constructor(
    private readonly database: Database,
    private readonly steps: StepStore,
    private readonly children: ChildCalls,
    private readonly calls: Calls,
    private readonly results: ModelResults,
  ) {}

  /** The rights that a call has now. */
  loadPrincipal(call: Pick<RunningCall, 'tenant' | 'keyId'>): Promise<Principal> {
    return this.children.loadPrincipal(call);
  }

  /** Runs `work` on the steps stored so far. After an outage the run is started again shortly. */
  async resume(call: RunningCall, work: (stored: StoredStep[]) => Promise<ToolResult>): Promise<ToolResult> {
    try {
      return await work(await this.steps.list(call));
    } catch (error) {
      if (isOutage(error)) return { output: '', waitFor: 'delay', awaitedChildren: 0, waitMs: 0 };
      throw error;
    }
  }

  /**
   * Advances the run until it must wait. The steps' calls are made with the rights of `principal`, and stored
   * plans are read with `schema`.
   */
  advance<StepPlan extends Plan>(
    call: RunningCall,
    principal: Principal,
    schema: z.ZodType<StepPlan>,
    plan: Planner<StepPlan>,
  ): Promise<ToolResult> {
    return this.resume(call, (stored) => this.takeSteps(call, principal, stored, schema, plan));
  }

  private async takeSteps<StepPlan extends Plan>(
    call: RunningCall,
    principal: Principal,
    stored: StoredStep[],
    schema: z.ZodType<StepPlan>,
    planNext: Planner<StepPlan>,
  ): Promise<ToolResult> {
    const done: DoneStep<StepPlan>[] = [];
    for (let position = 0; ; position++) {
      const row = stored[position];
      const plan = row ? parseStored(schema, row.plan) : await planNext(done);
      if (!('calls' in plan)) return plan;
      if (row?.outcomes) {
        done.push({ plan, outcomes: parseStored(outcomesSchema, row.outcomes) });
        continue;
      }
      call.signal.throwIfAborted();
      if (!row) await this.steps.add(call, position, plan);
      if (plan.pauseMs && !row) return { output: '', waitFor: 'delay', waitMs: plan.pauseMs };
      const children = await Promise.all(
        plan.calls.map((planned, index) =>
          this.children.admit(call, principal, planned, `${position}:${index}`, (child) =>
            this.calls.view(principal, child),
          ),
        ),
      );
      const unfinished = children.filter(
        (child): child is Call => child.status !== 'refused' && !isFinal(child.status),
      );
      for (const child of unfinished)
        if (child.status === 'awaiting_approval') call.emit(describeHold(child));
      if (unfinished.length > 0) return { output: '', waitFor: 'children' };
      const outcomes = await this.loadOutcomes(call.tenant.id, children);
      await this.steps.finish(call, position, outcomes);
      for (const { tool, status } of children) call.emit({ stream: 'stderr', text: `${tool}: ${status}\n` });
      done.push({ plan, outcomes });
    }
  }

  /** A child that is itself a run costs the sum of its steps, not its elapsed time. */
  private async loadOutcomes(tenantId: string, children: (Call | RefusedCall)[]): Promise<Outcome[]> {
    const rows = await this.database.inTenant(tenantId, (tx) =>
      tx.runStep.findMany({ where: { tenantId, callId: { in: children.flatMap(({ id }) => id ?? []) } } }),
    );
    const outcomes = children.map(async (child) => {
      const steps = rows
        .filter(({ callId }) => callId === child.id)
        .map((row) => ({
          plan: parseStored(planSchema, row.plan),
          outcomes: parseStored(outcomesSchema, row.outcomes ?? '[]'),
        }));
      return { ...(await this.toOutcome(tenantId, child)), ...(steps.length > 0 && totalCost(steps)) };
    });
    return Promise.all(outcomes);
  }

  private async toOutcome(tenantId: string, call: Call | RefusedCall): Promise<Outcome> {
    const { id, status, error } = call;
    if (call.status === 'refused') {
      const text = call.error.message;
      return { id, status, error, text, output: text, data: null, ms: 0, tokens: 0 };
    }
    const prediction = call.risk?.prediction;
    const output = withoutPrediction(call.output, prediction);
    const { text } = await this.results.render(tenantId, { ...call, output });
    const images = call.artifacts.filter(isImage);
    const ms =
      call.startedAt && call.finishedAt ? Date.parse(call.finishedAt) - Date.parse(call.startedAt) : 0;
    const { data, truncated } = call;
    return { id, status, error, text, output, prediction, data, truncated, images, ms, tokens: 0 };
  }
}
