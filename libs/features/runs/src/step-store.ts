import { Injectable } from '@nestjs/common';
import type { RunningCall } from '#execution/calls';
import { Database, type Statement } from '#platform/database';
import {
  JsonMemory,
  measureParsedJson,
  TenantLimiter,
  TenantPermit,
  mapPaced,
  runPaced,
} from '#platform/process';
import { MIB, Problem, KIB } from '#shared/contracts';
import type { Outcome, Plan } from './steps.js';

// A step with calls waits for the disk: were it lost in a crash after which its calls were made, the run could make
// them again from other places. A step without calls does not wait. If it is lost, the next step is refused.
const ADD = `
INSERT INTO run_steps (tenant_id, call_id, position, plan)
SELECT $1::uuid, $2::uuid, $3::int, $4::text
FROM set_config('synchronous_commit', CASE WHEN $5::boolean THEN current_setting('synchronous_commit') ELSE 'off' END, true)
WHERE $3 = 0 OR EXISTS (SELECT FROM run_steps WHERE tenant_id = $1 AND call_id = $2 AND position = $3 - 1)
ON CONFLICT DO NOTHING RETURNING position`;

// Steps that total over $3 bytes come without their text. Postgres knows a value's length without reading the value.
const LIST = `
SELECT position, CASE WHEN fits THEN plan END AS plan, CASE WHEN fits THEN outcomes END AS outcomes, fits FROM (
  SELECT *, sum(octet_length(plan) + coalesce(octet_length(outcomes), 0)) OVER () <= $3::float8 AS fits
  FROM run_steps WHERE tenant_id = $1 AND call_id = $2) measured
ORDER BY position`;
const FINISH = 'UPDATE run_steps SET outcomes = $4 WHERE tenant_id = $1 AND call_id = $2 AND position = $3';

/** A longer plan is written on the tenant's own connections, so that it holds up no batch of calls. */
const MAX_SHARED_CHARS = 64 * KIB;

/** Steps that take less, as text or parsed, are not counted. */
const SMALL_STEPS_BYTES = MIB;
/** A run that waits longer for memory, or for a turn to use it, is parked. */
export const MEMORY_WAIT_MS = 10_000;

/** Whose steps are read. */
export interface StepsRequest {
  tenantId: string;
  callId: string;
  /** How deep the run is among its parents. */
  depth: number;
  /** Of a running call. With it, a long wait for memory ends in `tenant_busy`, which parks the run and frees its slot. */
  signal?: AbortSignal;
}

export interface StoredStep {
  position: number;
  plan: string;
  outcomes: string | null;
}

function reserve(
  memory: JsonMemory,
  tenantId: string,
  bytes: number,
  signal?: AbortSignal,
): Promise<() => void> {
  const wait = new AbortController();
  if (!signal) return memory.reserveBytes(tenantId, bytes, wait.signal);
  const giveUp = (): void =>
    wait.abort(new Problem('tenant_busy', "This tenant's runs hold as much JSON as they may."));
  const timer = setTimeout(giveUp, MEMORY_WAIT_MS);
  return memory
    .reserveBytes(tenantId, bytes, AbortSignal.any([signal, wait.signal]))
    .finally(() => clearTimeout(timer));
}

/** The stored steps of runs. */
@Injectable()
export class StepStore {
  private readonly insert: Statement<{ position: number }>;
  /** By depth, since a parent that holds memory must not keep its children from it. */
  private readonly limits: { reads: TenantLimiter; memory: JsonMemory }[] = [];

  constructor(private readonly database: Database) {
    this.insert = database.allTenants.prepare('add-step', ADD);
  }

  /** Runs `work` on a run's steps, once the tenant has the memory to parse them. */
  async use<Result>(request: StepsRequest, work: (stored: StoredStep[]) => Promise<Result>): Promise<Result> {
    const { stored, free } = await this.load(request);
    try {
      return await work(stored);
    } finally {
      free?.();
    }
  }

  private async load({
    tenantId,
    callId,
    depth,
    signal,
  }: StepsRequest): Promise<{ stored: StoredStep[]; free?: () => void }> {
    const { reads, memory } = (this.limits[depth] ??= {
      reads: new TenantLimiter({ what: 'reads of large runs', perTenant: 2, maxWaiting: 10_000 }),
      memory: new JsonMemory(),
    });
    const list = (maxBytes: number): Promise<(StoredStep & { fits: boolean })[]> =>
      this.database.queryInTenant(tenantId, LIST, [tenantId, callId, maxBytes]);
    // Held until the memory is reserved, so that few large texts wait for it.
    const permit = new TenantPermit(reads, tenantId, signal ?? new AbortController().signal);
    try {
      let stored = await list(SMALL_STEPS_BYTES);
      if (stored[0]?.fits === false) {
        await (signal ? permit.acquireWithin(MEMORY_WAIT_MS) : permit.acquire());
        stored = await list(Number.MAX_SAFE_INTEGER);
      }
      const sizes = await mapPaced(
        tenantId,
        stored,
        ({ plan, outcomes }) => measureParsedJson(plan) + measureParsedJson(outcomes ?? ''),
      );
      const bytes = sizes.reduce((sum, size) => sum + size, 0);
      if (bytes <= SMALL_STEPS_BYTES) return { stored };
      return { stored, free: await reserve(memory, tenantId, bytes, signal) };
    } finally {
      permit.release();
    }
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
