import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import {
  Calls,
  ChildCalls,
  describeHold,
  isImage,
  isTransient,
  ResultsForModels,
  type RunningCall,
  type ToolResult,
} from '#execution/calls';
import {
  isFinal,
  listTruncatedFields,
  markTruncated,
  parseStored,
  withoutPrediction,
  type Call,
  type Principal,
  type RefusedCall,
} from '#shared/contracts';
import { mapPaced } from '#platform/process';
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

function parseStep<StepPlan extends Plan>(schema: z.ZodType<StepPlan>, row: StoredStep): DoneStep<StepPlan> {
  return { plan: parseStored(schema, row.plan), outcomes: parseStored(outcomesSchema, row.outcomes ?? '[]') };
}

/** A model is shown only an outcome's text and images. The mark of a cut output stays, for a sequence's next step. */
function omitUnusedData(outcome: Outcome, planned?: Plan['calls'][number]): Outcome {
  if (!planned?.dropsData && planned?.sender !== 'model') return outcome;
  const isPage = listTruncatedFields(outcome.data).includes('output');
  return { ...outcome, data: isPage ? markTruncated({ output: true }) : null };
}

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
    private readonly steps: StepStore,
    private readonly children: ChildCalls,
    private readonly calls: Calls,
    private readonly results: ResultsForModels,
  ) {}

  /** The rights that a call has now. */
  loadPrincipal(call: Pick<RunningCall, 'tenant' | 'keyId'>): Promise<Principal> {
    return this.children.loadPrincipal(call);
  }

  /** Runs `work` on the steps stored so far. After an outage the run is started again shortly. */
  async resume(call: RunningCall, work: (stored: StoredStep[]) => Promise<ToolResult>): Promise<ToolResult> {
    try {
      return await work(await this.steps.list(call.tenant.id, call.id));
    } catch (error) {
      if (isTransient(error)) return { output: '', waitFor: 'delay', awaitedChildren: 0, waitMs: 0 };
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
    const parsed = await mapPaced(call.tenant.id, stored, (row) => parseStep(schema, row));
    const done: DoneStep<StepPlan>[] = [];
    for (let position = 0; ; position++) {
      const step = parsed[position];
      if (step && stored[position]?.outcomes) {
        done.push(step);
        continue;
      }
      const plan = step?.plan ?? (await planNext(done));
      if (!('calls' in plan)) return plan;
      call.signal.throwIfAborted();
      if (!step) await this.steps.add(call, position, plan);
      if (plan.pauseMs && !step) return { output: '', waitFor: 'delay', waitMs: plan.pauseMs };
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
      const outcomes = await this.loadOutcomes(call.tenant.id, plan, children);
      await this.steps.finish(call, position, outcomes);
      for (const { tool, status } of children) call.emit({ stream: 'stderr', text: `${tool}: ${status}\n` });
      done.push({ plan, outcomes });
    }
  }

  /** A child that is itself a run costs the sum of its steps, not its elapsed time. */
  private async loadOutcomes(
    tenantId: string,
    plan: Plan,
    children: (Call | RefusedCall)[],
  ): Promise<Outcome[]> {
    const runIds = await this.steps.findRuns(
      tenantId,
      children.flatMap(({ id }) => id ?? []),
    );
    const outcomes: Outcome[] = [];
    for (const [index, child] of children.entries()) {
      const outcome = omitUnusedData(await this.toOutcome(tenantId, child), plan.calls[index]);
      const cost =
        child.id !== null && runIds.includes(child.id) ? await this.loadCost(tenantId, child.id) : {};
      outcomes.push({ ...outcome, ...cost });
    }
    return outcomes;
  }

  private async loadCost(tenantId: string, callId: string): Promise<Cost> {
    const stored = await this.steps.list(tenantId, callId);
    const costs = await mapPaced(tenantId, stored, (row) => totalCost([parseStep(planSchema, row)]));
    return costs.reduce((sum, { ms, tokens }) => ({ ms: sum.ms + ms, tokens: sum.tokens + tokens }), {
      ms: 0,
      tokens: 0,
    });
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
