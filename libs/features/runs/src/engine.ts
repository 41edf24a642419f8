import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import {
  type DeferredCall,
  Calls,
  ChildCalls,
  describeHold,
  isImage,
  isTransient,
  ResultsForModels,
  type RunningCall,
  type ToolResult,
} from '#execution/calls';
import { Keys } from '#security/identity';
import {
  isLargerThan,
  KIB,
  isFinal,
  listTruncatedFields,
  markTruncated,
  parseStored,
  Problem,
  withoutPrediction,
  type Call,
  type Principal,
  type RefusedCall,
} from '#shared/contracts';
import { runPaced, TenantLimiter, TenantPermit, mapPaced } from '#platform/process';
import { MEMORY_WAIT_MS, StepStore, type StoredStep } from './step-store.js';
import { outcomesSchema, planSchema, type Cost, type Outcome, type Plan } from './steps.js';

const SMALL_DATA_CHARS = 64 * KIB;

export interface DoneStep<StepPlan extends Plan> {
  plan: StepPlan;
  outcomes: Outcome[];
}

/** Parses a step anew at each call, so that a planner holds only the steps that it needs. Call it paced. */
export type StepReader<StepPlan extends Plan> = () => DoneStep<StepPlan>;

type Child = DeferredCall | RefusedCall;

/** Chooses the next step from those done, or ends the run. This is all that agents, sequences and flows differ in. */
export type Planner<StepPlan extends Plan> = (
  done: StepReader<StepPlan>[],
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

/**
 * A sub-agent is found by its name each time that its run resumes. Idempotency is by key, so a later agent of that
 * name would make the last step's calls again.
 */
async function assertSameAgent(tenantId: string, agentKeyId: string, last: StoredStep): Promise<void> {
  const plan = await runPaced(tenantId, () => parseStored(planSchema, last.plan));
  if (plan.agentKeyId && plan.agentKeyId !== agentKeyId)
    throw new Problem('conflict', 'The agent was archived while it worked on this message.');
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
  private readonly largeResults = new TenantLimiter({
    what: 'runs with large results',
    perTenant: 4,
    maxWaiting: 10_000,
  });

  constructor(
    private readonly keys: Keys,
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
      const { tenant, id: callId, depth, signal } = call;
      return await this.steps.use({ tenantId: tenant.id, callId, depth, signal }, work);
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
    return this.resume(call, async (stored) => {
      const permit = new TenantPermit(this.largeResults, call.tenant.id, call.signal);
      try {
        return await this.takeSteps(call, principal, stored, schema, plan, permit);
      } finally {
        permit.release();
      }
    });
  }

  private async takeSteps<StepPlan extends Plan>(
    call: RunningCall,
    principal: Principal,
    stored: StoredStep[],
    schema: z.ZodType<StepPlan>,
    planNext: Planner<StepPlan>,
    permit: TenantPermit,
  ): Promise<ToolResult> {
    const tenantId = call.tenant.id;
    const agentKeyId = principal.keyId === call.keyId ? undefined : principal.keyId;
    const last = stored.at(-1);
    if (agentKeyId && last) await assertSameAgent(tenantId, agentKeyId, last);
    const done: StepReader<StepPlan>[] = [];
    for (let position = 0; ; position++) {
      const row = stored[position];
      if (row?.outcomes) {
        done.push(() => parseStep(schema, row));
        continue;
      }
      const plan = await (row ? runPaced(tenantId, () => parseStored(schema, row.plan)) : planNext(done));
      if (!('calls' in plan)) return plan;
      call.signal.throwIfAborted();
      if (!row) await this.steps.add(call, position, { ...plan, agentKeyId });
      if (plan.pauseMs && !row) return { output: '', waitFor: 'delay', waitMs: plan.pauseMs };
      // The key may have been narrowed or revoked while a model answered.
      const isFromModel = !row && plan.tokens !== undefined && plan.calls.length > 0;
      const rights = isFromModel ? await this.keys.findCurrent(tenantId, principal.keyId) : principal;
      // Queued again, the run ends as any other does whose key is gone.
      if (!rights) return { output: '', waitFor: 'children' };
      const defer = this.calls.createDeferrer(rights);
      const children = await Promise.all(
        plan.calls.map((planned, index) =>
          this.children.admit(call, rights, planned, `${position}:${index}`, defer),
        ),
      );
      const unfinished = children.filter(
        (child): child is DeferredCall => child.status !== 'refused' && !isFinal(child.status),
      );
      for (const child of unfinished)
        if (child.status === 'awaiting_approval') call.emit(describeHold(await child.view()));
      if (unfinished.length > 0) return { output: '', waitFor: 'children' };
      // Reading a child's steps may wait for another run, which may wait for the permit.
      permit.release();
      const costs = await this.loadCosts(call, children);
      if (children.some((child) => child.status !== 'refused' && child.isLarge))
        await permit.acquireWithin(MEMORY_WAIT_MS);
      const outcomes = await this.loadOutcomes(tenantId, plan, children, costs);
      await this.steps.finish(call, position, outcomes);
      // An agent keeps no data, and must not hold the permit while its model answers.
      if (
        !isLargerThan(
          outcomes.map(({ data }) => data),
          SMALL_DATA_CHARS,
        )
      )
        permit.release();
      for (const { tool, status } of children) call.emit({ stream: 'stderr', text: `${tool}: ${status}\n` });
      done.push(() => ({ plan, outcomes }));
    }
  }

  /** One child at a time, since each may parse to tens of megabytes. */
  private async loadOutcomes(
    tenantId: string,
    plan: Plan,
    children: Child[],
    costs: Map<string | null, Cost>,
  ): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    for (const [index, child] of children.entries()) {
      const outcome = await this.toOutcome(tenantId, child.status === 'refused' ? child : await child.view());
      outcomes.push({ ...omitUnusedData(outcome, plan.calls[index]), ...costs.get(child.id) });
    }
    return outcomes;
  }

  /** A child that is itself a run costs the sum of its steps, not its elapsed time. */
  private async loadCosts(
    { tenant, depth, signal }: RunningCall,
    children: Child[],
  ): Promise<Map<string | null, Cost>> {
    const costs = new Map<string | null, Cost>();
    for (const callId of await this.steps.findRuns(
      tenant.id,
      children.flatMap(({ id }) => id ?? []),
    )) {
      const request = { tenantId: tenant.id, callId, depth: depth + 1, signal };
      costs.set(callId, await this.steps.use(request, (stored) => this.sumCosts(tenant.id, stored)));
    }
    return costs;
  }

  private async sumCosts(tenantId: string, stored: StoredStep[]): Promise<Cost> {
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
    const hasNote = call.note ? true : undefined;
    return { id, status, error, text, output, prediction, data, truncated, hasNote, images, ms, tokens: 0 };
  }
}
