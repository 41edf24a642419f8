import { Injectable, Module, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { AuthoringModule } from '../authoring.module.js';
import { Drafts } from '../drafts.js';
import { Catalog, CatalogModule } from '#execution/catalog';
import { Config } from '#platform/config';
import { KIB } from '#shared/contracts';
import { Database } from '#platform/database';
import { loadSkill, SEQUENCE_FILE } from '#shared/formats';
import { Lifecycle, runInThread, type JobFor } from '#platform/process';
import { log } from '#platform/telemetry';
import type { CallRow, findRepeatedSequences, RepeatedSequence } from './repeated-sequences.js';

const RECENT_CALLS = 2000;
const MAX_PAYLOAD_BYTES = 32 * KIB;
const DRAFTS_PER_ROUND = 5;
/** Leaves most of the review queue to the drafts that someone asked for. */
const MAX_PENDING = 50;
const TENANTS_AT_ONCE = 4;

const FIND_SEQUENCES: JobFor<typeof findRepeatedSequences> = {
  module: 'dist/libs/features/authoring/src/learning/repeated-sequences.js',
  name: 'findRepeatedSequences',
  timeoutMs: 10_000,
};

// A child call must not move the cursor: its parent has a lower id and ends later.
const DUE_TENANTS = `
SELECT t.id, latest.id AS call_id FROM tenants t, LATERAL (
  SELECT id FROM calls WHERE tenant_id = t.id AND session IS NOT NULL AND finished_at IS NOT NULL AND parent_id IS NULL
  ORDER BY id DESC LIMIT 1) latest
WHERE NOT EXISTS (SELECT FROM learning_marks WHERE tenant_id = t.id AND call_id = latest.id)`;

// Advancing a tenant's cursor claims the tenant for this worker, so each round of learning happens once.
const CLAIM_TENANT = `
INSERT INTO learning_marks AS mark ${DUE_TENANTS} AND t.id = $1
ON CONFLICT (tenant_id) DO UPDATE SET call_id = excluded.call_id WHERE mark.call_id <> excluded.call_id`;

/** Proposes a sequence skill for calls that keep being made in the same order. It needs no model. */
@Injectable()
export class Learner implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly drafts: Drafts,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.config.workerLanes.includes('in-process')) return;
    const { pool } = this.database.allTenants;
    const inTurn = pLimit(TENANTS_AT_ONCE);
    this.lifecycle.everyForTenants(
      this.config.learnMs,
      'learn sequences',
      async () => (await pool.query<{ id: string }>(DUE_TENANTS)).rows.map(({ id }) => id),
      (tenantId) =>
        inTurn(async () => {
          if (this.lifecycle.stopping.aborted) return;
          if ((await pool.query(CLAIM_TENANT, [tenantId])).rowCount) await this.learn(tenantId);
        }),
    );
  }

  private async learn(tenantId: string): Promise<void> {
    const earlier = await this.database.inTenant(tenantId, (tx) =>
      tx.draft.findMany({ where: { origin: 'learned' }, select: { fingerprint: true, status: true } }),
    );
    const pending = earlier.filter(({ status }) => status === 'pending').length;
    let room = Math.min(DRAFTS_PER_ROUND, MAX_PENDING - pending);
    if (room <= 0) return;
    const known = new Set(earlier.flatMap(({ fingerprint }) => fingerprint ?? []));
    const [rows, index] = await Promise.all([this.recentCalls(tenantId), this.catalog.forTenant(tenantId)]);
    const schemas = new Map(
      rows.flatMap(({ tool }) => {
        const schema = index.find(tool)?.inputSchema;
        return schema ? [[tool, schema] as const] : [];
      }),
    );
    for (const proposal of await runInThread(FIND_SEQUENCES, tenantId, { rows, schemas, known })) {
      try {
        if (await this.addDraft(tenantId, proposal)) room -= 1;
      } catch (err) {
        log.warn({ err, tenantId, tools: proposal.evidence.tools }, 'pattern not proposed');
      }
      if (room === 0) return;
    }
  }

  /**
   * Oldest first. A sequence's own steps are left out, or it would be learned again. A draft outlasts its calls, so
   * under `redact` only calls that proved to have nothing to mask lend their values.
   */
  private async recentCalls(tenantId: string): Promise<CallRow[]> {
    const rows = await this.database.inTenant(
      tenantId,
      (tx) => tx.$queryRaw<CallRow[]>`
        SELECT id, json_build_array(end_user, session)::text AS session, tool,
          CASE WHEN status = 'succeeded' AND octet_length(args) + octet_length(result) <= ${MAX_PAYLOAD_BYTES}
            AND (redact_version IS NULL OR NOT redacted)
            THEN ARRAY[args, result, risk] END AS payload
        FROM calls
        WHERE tenant_id = ${tenantId}::uuid AND session IS NOT NULL AND finished_at IS NOT NULL AND parent_id IS NULL AND NOT dry_run
        ORDER BY id DESC LIMIT ${RECENT_CALLS}`,
    );
    return rows.reverse();
  }

  private async addDraft(
    tenantId: string,
    { fingerprint, inputSchema, steps, evidence }: RepeatedSequence,
  ): Promise<boolean> {
    const { tools } = evidence;
    const stem = tools
      .map((tool) => tool.split('__').at(-1))
      .join('_then_')
      .replace(/\W/g, '_');
    const name = `auto_${stem.slice(0, 48)}_${fingerprint.slice(0, 6)}`;
    const description = `Calls ${tools.join(', then ')}.`;
    const files = new Map([
      [SEQUENCE_FILE, Buffer.from(JSON.stringify({ name, description, inputSchema, steps }, null, 2))],
    ]);
    const draft = { origin: 'learned', skill: loadSkill(files).skill, files, evidence, fingerprint } as const;
    return (await this.drafts.add({ tenantId, actor: 'learning' }, draft)) !== undefined;
  }
}

@Module({ imports: [AuthoringModule, CatalogModule], providers: [Learner] })
export class LearningModule {}
