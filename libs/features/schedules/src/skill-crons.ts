import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { v5 as idFrom } from 'uuid';
import { Catalog } from '#execution/catalog';
import { Config } from '#platform/config';
import {
  errorMessage,
  findActorKey,
  PLATFORM_TENANT,
  publicName,
  shorten,
  toStorableText,
  type Cron,
  type Skill,
} from '#shared/contracts';
import { Database, type Schedule, type Transaction } from '#platform/database';
import { issueKey } from '#security/identity';
import { declareNoEvents } from '#platform/events';
import { Lifecycle, mapPaced } from '#platform/process';
import { log } from '#platform/telemetry';
import { countSchedules, lockSchedules } from './rows.js';
import { findNextFiring } from './timing.js';

const SYNC_MS = 1000;
/** A change of a shared skill makes many tenants due at once. */
const TENANTS_AT_ONCE = 8;
const MAX_CRON_CHARS = 1000;
const MAX_NAME_CHARS = 1000;
/** The `state` of a stopped cron that was paused, and so comes back paused. */
const WAS_PAUSED = '{"wasPaused":true}';
const SKILL_OFF = 'Its skill cannot be called now. It comes back paused.';

interface ChangedSkill {
  tenantId: string;
  name: string;
  digest: string;
  enabled: boolean;
  installedBy: string | null;
  updatedAt: Date;
}

type CronOwner = Pick<ChangedSkill, 'tenantId' | 'name' | 'installedBy'>;

/** A tenant's use of a shared skill's crons, whose schedules were made from another version. */
interface ChangedShare extends CronOwner {
  /** Empty if the tenant cannot call the skill now. */
  digest: string;
}

/** The column that ties a schedule to its skill. */
type DeclaringSkill = { skill: string } | { sharedSkill: string };

const CHANGED_SKILLS = `
  SELECT tenant_id AS "tenantId", name, digest, enabled, installed_by AS "installedBy", updated_at AS "updatedAt"
  FROM skills WHERE crons_read_at IS DISTINCT FROM updated_at`;

const CHANGED_SHARES = `
  SELECT crons.tenant_id AS "tenantId", crons.name, turned_on_by AS "installedBy", coalesce(shared.digest, '') AS digest
  FROM shared_skill_crons crons
  LEFT JOIN skills shared ON shared.tenant_id = $1 AND shared.name = crons.name AND shared.enabled AND NOT EXISTS (
    SELECT FROM skills own WHERE own.tenant_id = crons.tenant_id AND own.enabled
      AND replace(own.name, '-', '_') = replace(crons.name, '-', '_'))
  WHERE read_digest IS DISTINCT FROM coalesce(shared.digest, '')`;

const CHANGED_TENANTS = `
  SELECT "tenantId" FROM (${CHANGED_SKILLS}) own UNION SELECT "tenantId" FROM (${CHANGED_SHARES}) shares`;

type Plan = Pick<Schedule, 'timing' | 'details' | 'status' | 'dueAt' | 'lastError'>;

interface PlannedSkill {
  skill: Skill;
  crons: { id: string; plan: Plan }[];
}

export function planCron(
  skill: Skill,
  { schedule: cron, tool: endpoint, flow }: Cron,
  timeZone: string,
): Plan {
  const tool = skill.tools.find(({ id }) => id === (flow ?? endpoint));
  const stored = {
    timing: JSON.stringify({ timeZone, cron: shorten(cron, MAX_CRON_CHARS) }),
    details: JSON.stringify({ tool: tool && publicName(skill, tool), args: {} }),
  };
  try {
    if (!tool) throw new Error('It names no endpoint or flow of its skill.');
    if (cron.length > MAX_CRON_CHARS) throw new Error(`Its schedule is over ${MAX_CRON_CHARS} characters.`);
    const dueAt = findNextFiring({ timeZone, cron }, Date.now());
    if (!dueAt) throw new Error(`"${cron}" never comes.`);
    return { ...stored, status: 'active', dueAt, lastError: null };
  } catch (error) {
    return { ...stored, status: 'stopped', dueAt: null, lastError: toStorableText(errorMessage(error)) };
  }
}

/**
 * The installer's key, unless it was erased with its user. A skill from a folder gets a new key limited to
 * the skill's tools.
 */
async function findOrCreateCronKey(
  tx: Transaction,
  { tenantId, installedBy }: CronOwner,
  skill: Skill,
): Promise<string | undefined> {
  const keyId = findActorKey(installedBy);
  if (keyId) {
    // Deleting a key locks it and then its schedules, so this lock comes before `lockCrons`.
    const exists = await tx.$executeRaw`SELECT FROM api_keys WHERE id = ${keyId}::uuid FOR KEY SHARE`;
    return exists ? keyId : undefined;
  }
  const name = `crons of ${skill.name}`;
  const tools = [`${skill.name}__*`, skill.name];
  const key = await tx.apiKey.findFirst({
    where: { name, role: 'agent', maxTier: 'CONTROLLED', tools: { equals: tools } },
  });
  return (
    key ?? (await issueKey(tx, tenantId, 'scheduler', { name, role: 'agent', maxTier: 'CONTROLLED', tools }))
  ).id;
}

/**
 * A sync rewrites what it has read, so a pause or a firing must not come between. It takes these locks before the
 * tenant's, as a change of one schedule does.
 */
async function lockCrons(tx: Transaction, declarer: DeclaringSkill): Promise<void> {
  if ('skill' in declarer)
    await tx.$executeRaw`SELECT FROM schedules WHERE skill = ${declarer.skill} FOR UPDATE`;
  else await tx.$executeRaw`SELECT FROM schedules WHERE shared_skill = ${declarer.sharedSkill} FOR UPDATE`;
}

/** Removes the schedules of a skill that cannot be called, except those that must remember a pause. */
async function suspendCrons(tx: Transaction, declarer: DeclaringSkill): Promise<void> {
  await lockCrons(tx, declarer);
  await tx.schedule.deleteMany({
    where: { ...declarer, status: { not: 'paused' }, state: { not: WAS_PAUSED } },
  });
  await tx.schedule.updateMany({
    where: declarer,
    data: { status: 'stopped', dueAt: null, state: WAS_PAUSED, lastError: SKILL_OFF },
  });
}

function warnOfFailure({ tenantId, name }: CronOwner): (err: unknown) => void {
  return (err) => log.warn({ err, tenantId, skill: name }, 'crons not read');
}

/** Keeps a schedule for each cron of a tenant's enabled skills. Shared skills count where the tenant has turned them on. */
@Injectable()
export class SkillCrons implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly catalog: Catalog,
  ) {}

  onApplicationBootstrap(): void {
    const inTurn = pLimit(TENANTS_AT_ONCE);
    this.lifecycle.everyForTenants(
      SYNC_MS,
      'read crons',
      () => this.listChangedTenants(),
      (tenantId) => inTurn(() => this.readTenant(tenantId)),
    );
  }

  private async listChangedTenants(): Promise<string[]> {
    const { rows } = await this.database.allTenants.pool.query<{ tenantId: string }>(CHANGED_TENANTS, [
      PLATFORM_TENANT,
    ]);
    return rows.map(({ tenantId }) => tenantId);
  }

  private async readTenant(tenantId: string): Promise<void> {
    const { pool } = this.database.allTenants;
    const { rows } = await pool.query<ChangedSkill>(
      `${CHANGED_SKILLS} AND tenant_id = $1 ORDER BY random() LIMIT 200`,
      [tenantId],
    );
    const shares = await pool.query<ChangedShare>(
      `${CHANGED_SHARES} AND crons.tenant_id = $2 ORDER BY random() LIMIT 200`,
      [PLATFORM_TENANT, tenantId],
    );
    // A failing skill is retried, but neither blocks the other skills nor always comes first.
    for (const changed of rows) await this.read(changed).catch(warnOfFailure(changed));
    for (const changed of shares.rows) await this.readShare(changed).catch(warnOfFailure(changed));
  }

  /** Undefined for a skill without crons. It may take longer than a transaction can last. */
  private async plan(tenantId: string, skill?: Skill): Promise<PlannedSkill | undefined> {
    if (!skill?.crons?.length) return undefined;
    const { maxSchedules, timeZone } = this.config;
    const crons = await mapPaced(tenantId, skill.crons.slice(0, maxSchedules + 1), (cron) => {
      this.lifecycle.stopping.throwIfAborted();
      return { id: cron.id, plan: planCron(skill, cron, timeZone) };
    });
    return { skill, crons };
  }

  private async read(changed: ChangedSkill): Promise<void> {
    const { tenantId, name, digest, enabled, updatedAt } = changed;
    const { skill } = await this.catalog.version(tenantId, digest);
    const planned = enabled && tenantId !== PLATFORM_TENANT ? await this.plan(tenantId, skill) : undefined;
    await this.database.inTenant(tenantId, async (tx) => {
      const isMine = await tx.$executeRaw`
        UPDATE skills SET crons_read_at = updated_at
        WHERE name = ${name} AND updated_at = ${updatedAt} AND crons_read_at IS DISTINCT FROM updated_at`;
      if (!isMine) return;
      await declareNoEvents(tx);
      if (enabled) await this.replace(tx, changed, { skill: name }, planned);
      else await suspendCrons(tx, { skill: name });
    });
  }

  private async readShare(changed: ChangedShare): Promise<void> {
    const { tenantId, name, digest, installedBy } = changed;
    const skill = digest
      ? (await this.catalog.versionFor(tenantId, PLATFORM_TENANT, digest)).skill
      : undefined;
    const planned = await this.plan(tenantId, skill);
    await this.database.inTenant(tenantId, async (tx) => {
      const isMine = await tx.$executeRaw`
        UPDATE shared_skill_crons SET read_digest = ${digest}
        WHERE name = ${name} AND turned_on_by = ${installedBy} AND read_digest IS DISTINCT FROM ${digest}`;
      if (!isMine) return;
      await declareNoEvents(tx);
      if (skill) await this.replace(tx, changed, { sharedSkill: name }, planned);
      else await suspendCrons(tx, { sharedSkill: name });
    });
  }

  /** With no plans, removes the schedules. */
  private async replace(
    tx: Transaction,
    changed: CronOwner,
    declarer: DeclaringSkill,
    planned?: PlannedSkill,
  ): Promise<void> {
    const keyId = planned && (await findOrCreateCronKey(tx, changed, planned.skill));
    await lockCrons(tx, declarer);
    const kept = planned && keyId ? await this.store(tx, changed, declarer, keyId, planned) : [];
    await tx.schedule.deleteMany({ where: { ...declarer, id: { notIn: kept } } });
  }

  /** Gives the ids. The first cron that the tenant has no room for is kept as stopped, to say so. */
  private async store(
    tx: Transaction,
    { tenantId, name }: CronOwner,
    declarer: DeclaringSkill,
    keyId: string,
    { crons }: PlannedSkill,
  ): Promise<string[]> {
    const { maxSchedules } = this.config;
    await lockSchedules(tx, tenantId);
    const before = new Map((await tx.schedule.findMany({ where: declarer })).map((row) => [row.id, row]));
    const own = [...before.values()].filter(({ status }) => status !== 'done').length;
    const room = Math.max(0, maxSchedules - (await countSchedules(tx)) + own);
    const lastError = `A tenant may have ${maxSchedules} schedules, so this cron and those after it do not run.`;
    const rows = crons.slice(0, room + 1).map((cron, index) => {
      const label = toStorableText(`${name}: ${cron.id}`);
      const id = idFrom('skill' in declarer ? label : `shared ${label}`, tenantId);
      const plan = { ...cron.plan, ...(index === room && { status: 'stopped', dueAt: null, lastError }) };
      const old = before.get(id);
      const wasPaused = old?.status === 'paused' || old?.state === WAS_PAUSED;
      if (wasPaused && plan.status === 'active') plan.status = 'paused';
      const state = wasPaused && plan.status === 'stopped' ? WAS_PAUSED : '{}';
      if (old?.timing === plan.timing) plan.dueAt = old.dueAt ?? plan.dueAt;
      return { id, name: shorten(label, MAX_NAME_CHARS), ...declarer, ...plan, state };
    });
    // Of crons with one id, the last counts.
    const byId = new Map(rows.map((row) => [row.id, row]));
    await tx.$executeRaw`
      INSERT INTO schedules (tenant_id, kind, end_user, key_id,
        id, name, skill, shared_skill, timing, details, status, due_at, last_error, state)
      SELECT ${tenantId}::uuid, 'cron', '', ${keyId}::uuid, *
      FROM json_to_recordset(${JSON.stringify([...byId.values()])}::text::json) AS cron (
        id uuid, name text, skill text, "sharedSkill" text, timing text, details text, status text,
        "dueAt" timestamptz, "lastError" text, state text)
      ON CONFLICT (tenant_id, id) DO UPDATE SET key_id = excluded.key_id, name = excluded.name, timing = excluded.timing,
        details = excluded.details, status = excluded.status, due_at = excluded.due_at, last_error = excluded.last_error,
        state = excluded.state`;
    return [...byId.keys()];
  }
}
