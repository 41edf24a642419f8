import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import type { StoredBlob } from '#platform/storage';
import type { CallKey, CallRow } from './call-row.js';

/** Time for a caller to fetch the real result and its artifacts. */
const GRACE_SECONDS = 20;
/** Masking is promised within a minute. After the grace and a lost lease, a second worker still has time. */
const LEASE_SECONDS = 25;
const TREES_PER_LEASE = 20;
const STEPS_PER_READ = 20;

/**
 * A call is due only if it has no unmasked parent: a topmost call, or a child that outlasted its parent. With
 * `NOT EXISTS`, Postgres may compare each call with all of the tenant's.
 */
const IS_DUE = `
  c.redact_version IS NOT NULL AND c.redacted IS NULL AND c.finished_at < now() - interval '${GRACE_SECONDS} s'
  AND (c.redact_lease_until IS NULL OR c.redact_lease_until < now())
  AND (SELECT redacted IS NULL FROM calls WHERE tenant_id = c.tenant_id AND id = c.parent_id) IS NOT TRUE`;

export const TAKE_DUE = `
UPDATE calls c SET redact_lease_until = now() + interval '${LEASE_SECONDS} s' WHERE tenant_id = $1 AND id = ANY (ARRAY(
  SELECT id FROM calls c WHERE tenant_id = $1 AND ${IS_DUE} ORDER BY id LIMIT ${TREES_PER_LEASE} FOR NO KEY UPDATE SKIP LOCKED))
RETURNING tenant_id AS "tenantId", c.id, redact_version AS "redactVersion", redact_values AS "savedValues",
  EXISTS (SELECT FROM calls WHERE tenant_id = $1 AND parent_id = c.id) AS "hasChildren"`;

/** One scan for each level of a tree. In a recursive query, Postgres may scan the tenant's calls for each parent. */
export const LIST_CHILDREN = `
SELECT tenant_id AS "tenantId", id FROM calls
WHERE tenant_id = $1 AND parent_id = ANY ($2) AND finished_at IS NOT NULL AND redacted IS NULL ORDER BY id`;

const READ_CONTENT = `
SELECT args, result, risk, decision, decision_reason AS "decisionReason", approvals,
  EXISTS (SELECT FROM run_steps WHERE tenant_id = $1 AND call_id = $2) AS "hasSteps",
  ARRAY(
    SELECT json_build_object('id', id, 'callId', call_id, 'name', name, 'contentType', content_type, 'size', size, 'redacted', redacted)
    FROM blobs WHERE tenant_id = $1 AND call_id = $2) AS files
FROM calls WHERE tenant_id = $1 AND id = $2 AND redacted IS NULL`;

// A call's requests for input outlive it only if its worker was lost.
const FINISH = `
WITH inputs AS (DELETE FROM call_inputs WHERE tenant_id = $1 AND call_id = $2)
UPDATE calls SET redacted = $3, redact_lease_until = NULL, redact_values = NULL,
  args = coalesce($4, args), result = coalesce($5, result), risk = coalesce($6, risk), decision = coalesce($7, decision),
  decision_reason = coalesce($8, decision_reason), approvals = coalesce($9, approvals)
WHERE tenant_id = $1 AND id = $2 AND redacted IS NULL`;

export interface DueCall extends CallKey {
  redactVersion: number;
  /** What an earlier try found at `paths`, as JSON. */
  savedValues: string | null;
  hasChildren: boolean;
}

/** The columns that can hold what a caller, a tool or a reviewer wrote. */
export const CONTENT_COLUMNS = ['args', 'result', 'risk', 'decision', 'decisionReason', 'approvals'] as const;
export type ContentColumns = Pick<CallRow, (typeof CONTENT_COLUMNS)[number]>;
export type CallContent = ContentColumns & { hasSteps: boolean; files: StoredBlob[] };

export interface StepRow {
  position: number;
  plan: string;
  outcomes: string | null;
}

/** Reads and rewrites the ended calls that a policy's `redact` applies to. */
@Injectable()
export class RedactionStore {
  constructor(private readonly database: Database) {}

  async listDueTenants(): Promise<string[]> {
    const { rows } = await this.database.allTenants.pool.query<{ id: string }>(
      `SELECT DISTINCT tenant_id AS id FROM calls c WHERE ${IS_DUE}`,
    );
    return rows.map(({ id }) => id);
  }

  /** Leases some due calls, each of which stands for its tree. */
  takeDue(tenantId: string): Promise<DueCall[]> {
    return this.database.queryInTenant(tenantId, TAKE_DUE, [tenantId]);
  }

  /** Deepest first. Leaves out a call that has not ended, and its children, which it may still need. */
  async listDescendants({ tenantId, id }: CallKey): Promise<CallKey[]> {
    const levels: CallKey[][] = [];
    for (let parents = [id]; parents.length > 0;) {
      const children = await this.database.queryInTenant<CallKey>(tenantId, LIST_CHILDREN, [
        tenantId,
        parents,
      ]);
      levels.unshift(children);
      parents = children.map((child) => child.id);
    }
    return levels.flat();
  }

  async saveValues({ tenantId, id }: CallKey, json: string): Promise<void> {
    await this.database.queryInTenant(
      tenantId,
      'UPDATE calls SET redact_values = $3 WHERE tenant_id = $1 AND id = $2 AND redacted IS NULL',
      [tenantId, id, json],
    );
  }

  /** Undefined if the call has been masked or deleted meanwhile. */
  async readContent({ tenantId, id }: CallKey): Promise<CallContent | undefined> {
    return (await this.database.queryInTenant<CallContent>(tenantId, READ_CONTENT, [tenantId, id]))[0];
  }

  async *readSteps({ tenantId, id: callId }: CallKey): AsyncGenerator<StepRow> {
    for (let next = 0; ; next += STEPS_PER_READ) {
      const position = { gte: next, lt: next + STEPS_PER_READ };
      const steps = await this.database.inTenant(tenantId, (tx) =>
        tx.runStep.findMany({ where: { tenantId, callId, position } }),
      );
      yield* steps;
      if (steps.length < STEPS_PER_READ) return;
    }
  }

  async rewriteStep({ tenantId, id }: CallKey, { position, plan, outcomes }: StepRow): Promise<void> {
    await this.database.queryInTenant(
      tenantId,
      'UPDATE run_steps SET plan = $4, outcomes = $5 WHERE tenant_id = $1 AND call_id = $2 AND position = $3',
      [tenantId, id, position, plan, outcomes],
    );
  }

  /** Marks a call as done with. `masked` is given if anything of the call was masked. */
  async finish({ tenantId, id }: CallKey, masked?: ContentColumns): Promise<void> {
    const columns = CONTENT_COLUMNS.map((name) => masked?.[name] ?? null);
    await this.database.queryInTenant(tenantId, FINISH, [tenantId, id, masked !== undefined, ...columns]);
  }
}
