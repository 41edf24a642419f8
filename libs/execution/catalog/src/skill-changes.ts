import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import { Config } from '#platform/config';
import {
  notFound,
  PLATFORM_TENANT,
  Problem,
  type SkillPatch,
  type SkillSwitches,
  type SkillVersionInfo,
} from '#shared/contracts';
import { Database, lockForTenant, type Skill as SkillRow, type Transaction } from '#platform/database';
import { TenantLimiter } from '#platform/process';
import { Catalog } from './catalog.js';
import { assertRoom } from './skill-limits.js';
import { findSkill, getSkill, listVersions } from './skill-rows.js';
import { SkillStore, type Author } from './skill-store.js';

const MAX_HISTORY = 100;
const MIN_DIGEST_PREFIX = 8;

export interface Activation {
  /** The version's path in a watched folder. */
  path?: string | null;
  /** If given, the only version that may be replaced; null for none. */
  base?: string | null;
  switches?: SkillSwitches;
  /** Writes that commit only with the activation. */
  record?: (tx: Transaction) => Promise<void>;
}

export function staleBase(name: string, base: string | null): Problem {
  return new Problem(
    'stale_base',
    base ? `${name} has changed since this draft was made.` : `A skill named ${name} already exists.`,
  );
}

function pick(versions: SkillVersionInfo[], wanted: string): string {
  const [found, another] = versions.filter(
    ({ digest, version }) =>
      version === wanted || (wanted.length >= MIN_DIGEST_PREFIX && digest.startsWith(wanted)),
  );
  if (!found) throw notFound('version of this skill');
  if (another)
    throw new Problem('conflict', `Several versions are called ${wanted}. Name one by its digest.`);
  return found.digest;
}

async function findRollback(
  tx: Transaction,
  name: string,
  to?: string,
): Promise<{ row: SkillRow; digest: string }> {
  const row = await getSkill(tx, name);
  const digest = to === undefined ? row.history.at(-1) : pick(await listVersions(tx, row), to);
  if (!digest) throw new Problem('conflict', `${row.name} has no earlier version.`);
  return { row, digest };
}

/** The audited changes of an owner's skills: which version is current, their switches, and removal. */
@Injectable()
export class SkillChanges {
  /** Each parses a version and checks that there is room for it, so a tenant's take turns. */
  private readonly activations = new TenantLimiter({
    what: 'changes of skills',
    perTenant: 1,
    maxWaiting: 1000,
  });

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly store: SkillStore,
  ) {}

  /** Makes a stored version the current one. Returns the skill's row as it was before. */
  activate(author: Author, digest: string, activation: Activation = {}): Promise<SkillRow | undefined> {
    return this.activations.run(author.tenantId, () => this.makeCurrent(author, digest, activation));
  }

  rollBack(author: Author, name: string, to?: string): Promise<void> {
    return this.activations.run(author.tenantId, () => this.makeEarlierCurrent(author, name, to));
  }

  private async makeCurrent(
    author: Author,
    digest: string,
    { path = null, base, switches, record }: Activation,
  ): Promise<SkillRow | undefined> {
    const { tenantId, actor: installedBy } = author;
    const { skill } = await this.catalog.version(tenantId, digest);
    const { name, version } = skill;
    await assertRoom(this.config, tenantId, await this.store.list(tenantId), skill);
    return this.change(author, async (tx) => {
      const row = await findSkill(tx, name);
      if (base !== undefined && ![base, digest].includes(row?.digest ?? null)) throw staleBase(name, base);
      await record?.(tx);
      const { enabled = row?.enabled ?? true, repeatable = row?.repeatable ?? false } = switches ?? {};
      if (row) {
        const history =
          row.digest === digest ? row.history : [...row.history, row.digest].slice(-MAX_HISTORY);
        await tx.skill.updateMany({
          where: { name: row.name },
          data: { name, digest, path, history, installedBy, enabled, repeatable },
        });
      } else
        await tx.skill.createMany({
          data: { tenantId, name, digest, path, installedBy, enabled, repeatable },
        });
      await recordAudit(tx, {
        ...author,
        action: 'skill.installed',
        details: { name, version, digest, path, ...switches },
      });
      return row;
    });
  }

  private async makeEarlierCurrent(author: Author, name: string, to?: string): Promise<void> {
    const { tenantId } = author;
    const wanted = await this.database.inTenant(tenantId, (tx) => findRollback(tx, name, to));
    const { skill } = await this.catalog.version(tenantId, wanted.digest);
    await assertRoom(this.config, tenantId, await this.store.list(tenantId), skill);
    await this.change(author, async (tx) => {
      const { row, digest } = await findRollback(tx, name, to);
      const history =
        to === undefined ? row.history.slice(0, -1) : [...row.history, row.digest].slice(-MAX_HISTORY);
      await tx.skill.updateMany({
        where: { name: row.name },
        data: { digest, history, installedBy: author.actor },
      });
      await recordAudit(tx, { ...author, action: 'skill.rolled_back', details: { name: row.name, digest } });
    });
  }

  async update(author: Author, name: string, { schedules, ...patch }: SkillPatch): Promise<void> {
    if (schedules !== undefined) return this.setSharedCrons(author, name, schedules, patch);
    await this.change(author, async (tx) => {
      const row = await getSkill(tx, name);
      const { enabled = row.enabled, repeatable = row.repeatable } = patch;
      await tx.skill.updateMany({ where: { name: row.name }, data: { enabled, repeatable } });
      await recordAudit(tx, { ...author, action: 'skill.updated', details: { name: row.name, ...patch } });
    });
  }

  /** The skill's versions stay, for the calls that were admitted under them. */
  async remove(author: Author, name: string): Promise<void> {
    await this.change(author, async (tx) => {
      const row = await getSkill(tx, name);
      await tx.skill.deleteMany({ where: { name: row.name } });
      await recordAudit(tx, { ...author, action: 'skill.removed', details: { name: row.name } });
    });
  }

  private async setSharedCrons(
    author: Author,
    wanted: string,
    isOn: boolean,
    rest: SkillPatch,
  ): Promise<void> {
    const { tenantId, actor: turnedOnBy } = author;
    const shared =
      tenantId === PLATFORM_TENANT ? undefined : await this.store.currentShared(tenantId, wanted);
    if (!shared || Object.keys(rest).length > 0) {
      throw new Problem(
        'invalid_request',
        "A tenant sets schedules, and nothing else, on a shared skill. Its own skill's crons run while the skill is enabled.",
      );
    }
    const { name } = shared;
    await this.database.inTenant(tenantId, async (tx) => {
      if (isOn) {
        await tx.sharedSkillCrons.upsert({
          where: { tenantId_name: { tenantId, name } },
          create: { tenantId, name, turnedOnBy },
          update: { turnedOnBy, readDigest: null },
        });
      } else await tx.sharedSkillCrons.deleteMany({ where: { name } });
      await recordAudit(tx, { ...author, action: 'skill.updated', details: { name, schedules: isOn } });
    });
  }

  /** One change at a time per owner, since each reads the row that it rewrites. */
  private async change<Result>(
    { tenantId }: Author,
    work: (tx: Transaction) => Promise<Result>,
  ): Promise<Result> {
    const result = await this.database.inTenant(tenantId, async (tx) => {
      await lockForTenant(tx, 'skills', tenantId);
      return work(tx);
    });
    this.catalog.changed(tenantId);
    return result;
  }
}
