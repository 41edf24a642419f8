import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { v5 as idFrom } from 'uuid';
import { Catalog } from '#execution/catalog';
import { Config } from '#platform/config';
import {
  errorMessage,
  PLATFORM_TENANT,
  publicName,
  storable,
  type Cron,
  type Skill,
} from '#shared/contracts';
import { Database, type Schedule, type Transaction } from '#platform/database';
import { issueKey } from '#security/identity';
import { Lifecycle } from '#platform/process';
import { log } from '#platform/telemetry';
import { countSchedules, lockSchedules } from './rows.js';
import { nextAfter } from './timing.js';

const SYNC_MS = 1000;

interface ChangedSkill {
  tenantId: string;
  name: string;
  digest: string;
  enabled: boolean;
  installedBy: string | null;
  updatedAt: Date;
}

type Plan = Pick<Schedule, 'timing' | 'details' | 'status' | 'dueAt' | 'lastError'>;

function toPlan(skill: Skill, { schedule: cron, tool: endpoint, flow }: Cron, timeZone: string): Plan {
  const tool = skill.tools.find(({ id }) => id === (flow ?? endpoint));
  const stored = {
    timing: JSON.stringify({ timeZone, cron }),
    details: JSON.stringify({ tool: tool && publicName(skill, tool), args: {} }),
  };
  try {
    if (!tool) throw new Error('It names no endpoint or flow of its skill.');
    return { ...stored, status: 'active', dueAt: nextAfter({ timeZone, cron }, Date.now()), lastError: null };
  } catch (error) {
    return { ...stored, status: 'stopped', dueAt: null, lastError: storable(errorMessage(error)) };
  }
}

/**
 * The installer's key, unless it was erased with its user. A skill from a folder gets a new key limited to
 * the skill's tools.
 */
async function keyFor(
  tx: Transaction,
  { tenantId, installedBy }: ChangedSkill,
  skill: Skill,
): Promise<string | undefined> {
  if (installedBy?.startsWith('key:'))
    return (await tx.apiKey.findFirst({ where: { id: installedBy.slice('key:'.length) } }))?.id;
  const name = `crons of ${skill.name}`;
  const tools = [`${skill.name}__*`, skill.name];
  const key = await tx.apiKey.findFirst({
    where: { name, role: 'agent', maxTier: 'CONTROLLED', tools: { equals: tools } },
  });
  return (
    key ?? (await issueKey(tx, tenantId, 'scheduler', { name, role: 'agent', maxTier: 'CONTROLLED', tools }))
  ).id;
}

/** Keeps a schedule for each cron of a tenant's enabled skills. A shared skill has no tenant to run them for. */
@Injectable()
export class SkillCrons implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly database: Database,
    private readonly catalog: Catalog,
  ) {}

  onApplicationBootstrap(): void {
    this.lifecycle.every(SYNC_MS, 'read crons', async () => {
      const { rows } = await this.database.allTenants.pool.query<ChangedSkill>(
        `SELECT tenant_id AS "tenantId", name, digest, enabled, installed_by AS "installedBy", updated_at AS "updatedAt"
         FROM skills WHERE crons_read_at IS DISTINCT FROM updated_at ORDER BY random() LIMIT 200`,
      );
      // A failing skill is retried, but neither blocks the other skills nor always comes first.
      for (const changed of rows)
        await this.read(changed).catch((err: unknown) =>
          log.warn({ err, tenantId: changed.tenantId, skill: changed.name }, 'crons not read'),
        );
    });
  }

  private async read(changed: ChangedSkill): Promise<void> {
    const { tenantId, name, digest, enabled, updatedAt } = changed;
    const { skill } = await this.catalog.version(tenantId, digest);
    const crons = enabled && tenantId !== PLATFORM_TENANT ? (skill.crons ?? []) : [];
    await this.database.inTenant(tenantId, async (tx) => {
      const isMine = await tx.$executeRaw`
        UPDATE skills SET crons_read_at = updated_at
        WHERE name = ${name} AND updated_at = ${updatedAt} AND crons_read_at IS DISTINCT FROM updated_at`;
      if (!isMine) return;
      const keyId = crons.length > 0 ? await keyFor(tx, changed, skill) : undefined;
      const kept = keyId ? await this.store(tx, changed, keyId, skill, crons) : [];
      await tx.schedule.deleteMany({ where: { skill: name, id: { notIn: kept } } });
    });
  }

  /** Gives the ids. The first cron that the tenant has no room for is kept as stopped, to say so. */
  private async store(
    tx: Transaction,
    { tenantId, name }: ChangedSkill,
    keyId: string,
    skill: Skill,
    crons: Cron[],
  ): Promise<string[]> {
    const { maxSchedules, timeZone } = this.config;
    await lockSchedules(tx, tenantId);
    const before = new Map(
      (await tx.schedule.findMany({ where: { skill: name } })).map((row) => [row.id, row]),
    );
    const own = [...before.values()].filter(({ status }) => status !== 'done').length;
    const room = Math.max(0, maxSchedules - (await countSchedules(tx)) + own);
    const lastError = `A tenant may have ${maxSchedules} schedules, so this cron and those after it do not run.`;
    const kept = [];
    for (const [index, cron] of crons.slice(0, room + 1).entries()) {
      const label = storable(`${name}: ${cron.id}`);
      const id = idFrom(label, tenantId);
      const plan = {
        ...toPlan(skill, cron, timeZone),
        ...(index === room && { status: 'stopped', dueAt: null, lastError }),
        keyId,
      };
      const old = before.get(id);
      if (old?.status === 'paused' && plan.status === 'active') plan.status = 'paused';
      if (old?.timing === plan.timing) plan.dueAt = old.dueAt ?? plan.dueAt;
      await tx.schedule.upsert({
        where: { tenantId_id: { tenantId, id } },
        create: { tenantId, id, kind: 'cron', user: '', skill: name, name: label, ...plan },
        update: plan,
      });
      kept.push(id);
    }
    return kept;
  }
}
