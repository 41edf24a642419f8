import { Injectable } from '@nestjs/common';
import { Calls, type Origin } from '#execution/calls';
import {
  notFound,
  parseStored,
  RUN_TOOL,
  type Call,
  type Principal,
  type Run,
  type RunRequest,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { mapPaced } from '#platform/process';
import { agentStepOrPauseSchema } from './agent-steps.js';
import { StepStore, type StoredStep } from './step-store.js';
import { outcomesSchema } from './steps.js';

/** Undefined for a pause. */
function toRunStep(
  row: StoredStep,
  children: Map<string | undefined, { id: string; status: string }>,
): Run['steps'][number] | undefined {
  const plan = parseStored(agentStepOrPauseSchema, row.plan);
  if (!('text' in plan)) return undefined;
  const { text, tokens } = plan;
  const made = plan.calls.map((_, index) => children.get(`${row.position}:${index}`));
  // Only the outcomes tell of a call that was refused, or that has expired.
  const outcomes = made.includes(undefined) ? parseStored(outcomesSchema, row.outcomes ?? '[]') : [];
  const calls = plan.calls.map(({ tool, args }, index) => {
    const child = outcomes[index] ?? made[index];
    return { id: child?.id ?? null, tool, args, status: child?.status ?? 'planned' };
  });
  return { text, tokens, calls };
}

/** Agent runs as their callers see them: a call, with its steps. */
@Injectable()
export class Runs {
  constructor(
    private readonly database: Database,
    private readonly calls: Calls,
    private readonly steps: StepStore,
  ) {}

  async start(
    principal: Principal,
    { user, session, waitMs, ...args }: RunRequest,
    origin: Origin,
  ): Promise<Run> {
    return this.withSteps(
      principal,
      await this.calls.submit(principal, { tool: RUN_TOOL, args, user, session }, waitMs, origin),
    );
  }

  async get(principal: Principal, id: string, waitMs = 0): Promise<Run> {
    if ((await this.calls.read(principal, id)).tool !== RUN_TOOL) throw notFound('run');
    return this.withSteps(principal, await this.calls.get(principal, id, waitMs));
  }

  private async withSteps({ tenantId }: Principal, call: Call): Promise<Run> {
    // The wait for memory needs no limit, since here those that hold it only parse.
    const request = { tenantId, callId: call.id, depth: 0 };
    return { ...call, steps: await this.steps.use(request, (rows) => this.toSteps(tenantId, call.id, rows)) };
  }

  private async toSteps(tenantId: string, parentId: string, rows: StoredStep[]): Promise<Run['steps']> {
    const children = await this.database.inTenant(tenantId, (tx) =>
      tx.call.findMany({
        where: { tenantId, parentId },
        select: { id: true, status: true, idempotencyKey: true },
      }),
    );
    // A child's key ends with its step's position and its own index.
    const byPlace = new Map(
      children.map((child) => [child.idempotencyKey?.split(':').slice(-2).join(':'), child]),
    );
    const steps = await mapPaced(tenantId, rows, (row) => toRunStep(row, byPlace));
    return steps.filter((step) => step !== undefined);
  }
}
