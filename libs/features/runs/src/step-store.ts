import { Injectable } from '@nestjs/common';
import type { RunningCall } from '#execution/calls';
import { Database, type Statement } from '#platform/database';
import { mapPaced, runPaced } from '#platform/process';
import { Problem, KIB } from '#shared/contracts';
import type { Outcome, Plan } from './steps.js';

// A step with calls waits for the disk: were it lost in a crash after which its calls were made, the run could make
// them again from other places. A step without calls does not wait. If it is lost, the next step is refused.
const ADD = `
INSERT INTO run_steps (tenant_id, call_id, position, plan)
SELECT $1::uuid, $2::uuid, $3::int, $4::text
FROM set_config('synchronous_commit', CASE WHEN $5::boolean THEN current_setting('synchronous_commit') ELSE 'off' END, true)
WHERE $3 = 0 OR EXISTS (SELECT FROM run_steps WHERE tenant_id = $1 AND call_id = $2 AND position = $3 - 1)
ON CONFLICT DO NOTHING RETURNING position`;

const LIST =
  'SELECT position, plan, outcomes FROM run_steps WHERE tenant_id = $1 AND call_id = $2 ORDER BY position';
const FINISH = 'UPDATE run_steps SET outcomes = $4 WHERE tenant_id = $1 AND call_id = $2 AND position = $3';

/** A longer plan is written on the tenant's own connections, so that it holds up no batch of calls. */
const MAX_SHARED_CHARS = 64 * KIB;

export interface StoredStep {
  position: number;
  plan: string;
  outcomes: string | null;
}

/** The stored steps of runs. */
@Injectable()
export class StepStore {
  private readonly insert: Statement<{ position: number }>;

  constructor(private readonly database: Database) {
    this.insert = database.allTenants.prepare('add-step', ADD);
  }

  list(tenantId: string, callId: string): Promise<StoredStep[]> {
    return this.database.queryInTenant<StoredStep>(tenantId, LIST, [tenantId, callId]);
  }

  /** Those of the calls that have steps. */
  async findRuns(tenantId: string, callIds: string[]): Promise<string[]> {
    const rows = await this.database.inTenant(tenantId, (tx) =>
      tx.runStep.findMany({
        where: { tenantId, callId: { in: callIds }, position: 0 },
        select: { callId: true },
      }),
    );
    return rows.map(({ callId }) => callId);
  }

  /** Of two workers that hold one run, the first to store a step goes on, and the other gets an outage. */
  async add({ tenant, id }: RunningCall, position: number, plan: Plan): Promise<void> {
    const json = await runPaced(tenant.id, () => JSON.stringify(plan));
    const values = [tenant.id, id, position, json, plan.calls.length > 0];
    const added = await (json.length <= MAX_SHARED_CHARS
      ? this.insert(values)
      : this.database.queryInTenant(tenant.id, ADD, values));
    if (added.length === 0) throw new Problem('unavailable', "The run's stored steps have changed.");
  }

  async finish(
    { tenant: { id: tenantId }, id: callId }: RunningCall,
    position: number,
    outcomes: Outcome[],
  ): Promise<void> {
    const items = await mapPaced(tenantId, outcomes, (outcome) => JSON.stringify(outcome));
    await this.database.queryInTenant(tenantId, FINISH, [tenantId, callId, position, `[${items.join()}]`]);
  }
}
