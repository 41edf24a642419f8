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
import { agentStepOrPauseSchema } from './agent-steps.js';
import { outcomesSchema } from './steps.js';

/** Agent runs as their callers see them: a call, with its steps. */
@Injectable()
export class Runs {
  constructor(
    private readonly database: Database,
    private readonly calls: Calls,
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
    const { rows, children } = await this.database.inTenant(tenantId, async (tx) => ({
      rows: await tx.runStep.findMany({ where: { tenantId, callId: call.id }, orderBy: { position: 'asc' } }),
      children: await tx.call.findMany({
        where: { tenantId, parentId: call.id },
        select: { id: true, status: true, idempotencyKey: true },
      }),
    }));
    const steps = rows.flatMap((row) => {
      const plan = parseStored(agentStepOrPauseSchema, row.plan);
      if (!('text' in plan)) return [];
      const { text, tokens, calls } = plan;
      const outcomes = parseStored(outcomesSchema, row.outcomes ?? '[]');
      return {
        text,
        tokens,
        calls: calls.map(({ tool, args }, index) => {
          const child =
            outcomes[index] ??
            children.find(({ idempotencyKey }) => idempotencyKey?.endsWith(`:${row.position}:${index}`));
          return { id: child?.id ?? null, tool, args, status: child?.status ?? 'planned' };
        }),
      };
    });
    return { ...call, steps };
  }
}
