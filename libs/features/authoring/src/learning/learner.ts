import { Injectable, Module, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { AuthoringModule } from '../authoring.module.js';
import { Drafts } from '../drafts.js';
import { Catalog, CatalogModule, readVersion, type ToolIndex } from '#execution/catalog';
import { Config } from '#platform/config';
import { isLargerThan, KIB } from '#shared/contracts';
import { Database } from '#platform/database';
import { SEQUENCE_FILE } from '#shared/formats';
import { Lifecycle, parseJsonPaced, runInThread, runPaced, type JobFor } from '#platform/process';
import { log } from '#platform/telemetry';
import { describeParameters } from './parameters.js';
import type { CallRow, findRepeatedSequences, RepeatedSequence } from './repeated-sequences.js';

const RECENT_CALLS = 2000;
const MAX_PAYLOAD_BYTES = 32 * KIB;
/** Indenting can make a deeply nested value many times longer. */
const MAX_INDENTED_CHARS = 64 * KIB;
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

// A sequence's own steps are left out, or it would be learned again. A draft outlasts its calls, so under `redact`
// only calls that proved to have nothing to mask lend their values. A risk may hold a megabyte of diffs, and a NUL,
// which Postgres's JSON operators refuse.
const LATEST_CALLS = String.raw`
SELECT id, json_build_array(end_user, session)::text AS session, tool, payload.args, payload.result, payload.prediction
FROM calls LEFT JOIN LATERAL (
  SELECT args, result, substring(risk FROM '"prediction":("(?:[^"\\]|\\.)*")') AS prediction
  WHERE status = 'succeeded' AND octet_length(args) + octet_length(result) <= ${MAX_PAYLOAD_BYTES}
    AND (redact_version IS NULL OR NOT redacted)) payload ON true
WHERE tenant_id = $1 AND session IS NOT NULL AND finished_at IS NOT NULL AND parent_id IS NULL AND NOT dry_run
ORDER BY id DESC LIMIT ${RECENT_CALLS}`;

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
    const installed = new Set(rows.map(({ tool }) => tool).filter((tool) => index.find(tool)));
    for (const json of await runInThread(FIND_SEQUENCES, tenantId, { rows, installed, known })) {
      const proposal = (await parseJsonPaced(tenantId, json)) as RepeatedSequence;
      try {
        if (await this.addDraft(tenantId, index, proposal)) room -= 1;
      } catch (err) {
        log.warn({ err, tenantId, tools: proposal.evidence.tools }, 'pattern not proposed');
      }
      if (room === 0) return;
    }
  }

  /** Oldest first. Not through Prisma, which would convert all the rows in one step. */
  private async recentCalls(tenantId: string): Promise<CallRow[]> {
    return (await this.database.queryInTenant<CallRow>(tenantId, LATEST_CALLS, [tenantId])).reverse();
  }

  private async addDraft(
    tenantId: string,
    index: ToolIndex,
    { fingerprint, parameters, steps, evidence }: RepeatedSequence,
  ): Promise<boolean> {
    const { tools } = evidence;
    const stem = tools
      .map((tool) => tool.split('__').at(-1))
      .join('_then_')
      .replace(/\W/g, '_');
    const name = `auto_${stem.slice(0, 48)}_${fingerprint.slice(0, 6)}`;
    const description = `Calls ${tools.join(', then ')}.`;
    const file = await runPaced(tenantId, () => {
      const inputSchema = describeParameters(parameters, (tool) => index.find(tool)?.inputSchema);
      const sequence = { name, description, inputSchema, steps };
      return Buffer.from(JSON.stringify(sequence, null, isLargerThan(sequence, MAX_INDENTED_CHARS) ? 0 : 2));
    });
    const files = new Map([[SEQUENCE_FILE, file]]);
    const { skill } = await readVersion(tenantId, files);
    const draft = { origin: 'learned', skill, files, evidence, fingerprint } as const;
    return (await this.drafts.add({ tenantId, actor: 'learning' }, draft)) !== undefined;
  }
}

@Module({ imports: [AuthoringModule, CatalogModule], providers: [Learner] })
export class LearningModule {}
