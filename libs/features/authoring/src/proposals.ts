import { Injectable } from '@nestjs/common';
import {
  Catalog,
  maskForReaders,
  SkillStore,
  type Author,
  type NewVersion,
  type SkillVersion,
} from '#execution/catalog';
import {
  asArray,
  notFound,
  Problem,
  normalizeToolName,
  type Skill,
  type Bundle,
  type DraftInfo,
} from '#shared/contracts';
import { Database } from '#platform/database';
import { TenantLimiter, OverrunError, runInThread, type JobFor } from '#platform/process';
import { Drafts, type ApprovedSkill } from './drafts.js';
import type { applyEdit, diffBetween, Edit } from './edits.js';
import { Inspector } from './inspector.js';
import { NameGuard } from './name-guard.js';
import { findReviewReasons } from './widening-jobs.js';

const DIFF: JobFor<typeof diffBetween> = {
  module: 'dist/libs/features/authoring/src/edits.js',
  name: 'diffBetween',
  timeoutMs: 30_000,
};

const EDIT: JobFor<typeof applyEdit> = { module: DIFF.module, name: 'applyEdit', timeoutMs: 10_000 };

export interface OwnSkill extends SkillVersion {
  files: Bundle;
}

export interface Change {
  /** The skill's new name. */
  name: string;
  /** From `loadBase`. Absent for a new skill. */
  base?: OwnSkill;
  files: Bundle;
  reason?: string;
}

const connectorRefusal = (which: string): Problem =>
  new Problem('forbidden', `Only an admin can change ${which}.`);

/** Even listing an MCP server's tools uses its secrets. */
function assertNotMcp({ format }: Skill): void {
  if (format === 'mcp') throw connectorRefusal('a connector');
}

/** A diff would show the credentials, and so would trying edits until one applies. */
async function assertNoCredentials({ owner, skill, files }: OwnSkill): Promise<void> {
  const masked = await maskForReaders(owner, skill, files);
  if ([...files].some(([path, content]) => Buffer.compare(content, masked.get(path) ?? content) !== 0))
    throw connectorRefusal('a connector whose files hold credentials');
}

function assertUnwidened({ id, name }: DraftInfo, causes: unknown[]): void {
  if (causes.length === 0) return;
  throw new Problem(
    'review_required',
    `Nothing is installed yet: this version of ${name} waits for an admin. ${causes.join(' ')} To accept it: skillyard drafts approve ${id}`,
  );
}

/** An agent's changes to its tenant's skills. Each is a draft, and only a draft that widens no rights can skip review. */
@Injectable()
export class Proposals {
  /** For the whole of any work that holds a skill's files. */
  readonly limiter = new TenantLimiter({ what: 'changes to skills', perTenant: 4, maxWaiting: 1000 });

  constructor(
    private readonly catalog: Catalog,
    private readonly database: Database,
    private readonly drafts: Drafts,
    private readonly inspector: Inspector,
    private readonly names: NameGuard,
    private readonly store: SkillStore,
  ) {}

  async loadOwn(tenantId: string, name: string): Promise<OwnSkill> {
    const version = await this.store.current(tenantId, name);
    if (!version) throw notFound('skill of your own');
    return { ...version, files: await this.store.files(version, tenantId) };
  }

  /** The version that a change starts from. */
  async loadBase(tenantId: string, name: string): Promise<OwnSkill> {
    const base = await this.loadOwn(tenantId, name);
    assertNotMcp(base.skill);
    await assertNoCredentials(base);
    return base;
  }

  edit({ owner, files }: OwnSkill, edit: Edit): Promise<Bundle> {
    return runInThread(EDIT, owner, { files, edit }).catch((error: unknown) => {
      if (!(error instanceof OverrunError)) throw error;
      throw new Problem('too_large', "The change takes too long to apply. Give the file's whole content.");
    });
  }

  async pending(tenantId: string): Promise<DraftInfo[]> {
    return (await this.drafts.pending(tenantId)).filter(({ origin }) => origin === 'proposed');
  }

  async propose(
    author: Author,
    { name, base, files, reason }: Change,
    signal: AbortSignal,
  ): Promise<DraftInfo> {
    const { tenantId } = author;
    const diff = await runInThread(DIFF, tenantId, { before: base?.files ?? new Map(), after: files });
    if (!diff) throw new Problem('invalid_arguments', 'That changes nothing.');
    const read = await this.store.read(tenantId, files);
    assertNotMcp(read.skill);
    const next = await this.inspector.complete(tenantId, read);
    if (normalizeToolName(next.skill.name) !== normalizeToolName(name))
      throw new Problem(
        'invalid_skill',
        `Its files name the skill ${next.skill.name}, and it must be ${name}.`,
      );
    await this.names.assertFree(tenantId, next.skill, base?.skill);
    const evidence = { change: reason, diff, widens: await this.widening(tenantId, next, base) };
    return this.drafts.add(
      author,
      { origin: 'proposed', skill: next.skill, files: next.files, evidence, baseDigest: base?.digest },
      signal,
    );
  }

  async apply(author: Author, id: string, signal: AbortSignal): Promise<ApprovedSkill> {
    const { tenantId } = author;
    const draft = await this.find(tenantId, id);
    assertUnwidened(draft, asArray(draft.evidence.widens));
    const base = draft.baseDigest ? await this.withFiles(tenantId, draft.baseDigest) : undefined;
    // Code can describe itself differently each time it loads, so what is about to be stored is judged again.
    return this.drafts.approve(author, id, async (next) => {
      assertUnwidened(draft, await this.widening(tenantId, next, base));
      await this.names.assertFree(tenantId, next.skill, base?.skill);
      signal.throwIfAborted();
    });
  }

  /** Proposes and applies a change. A draft remains only if an admin must review it. */
  async commit(author: Author, change: Change, signal: AbortSignal): Promise<ApprovedSkill> {
    const { id } = await this.propose(author, change, signal);
    return this.apply(author, id, signal).catch(async (error: unknown) => {
      // The installer rejects it, since the author's key may have ended.
      if (!(error instanceof Problem && ['review_required', 'not_pending'].includes(error.code)))
        await this.drafts.reject({ tenantId: author.tenantId, actor: 'installer' }, id);
      throw error;
    });
  }

  async reject(author: Author, id: string): Promise<void> {
    await this.drafts.reject(author, (await this.find(author.tenantId, id)).id);
  }

  private async find(tenantId: string, id: string): Promise<DraftInfo> {
    const draft = (await this.pending(tenantId)).find((proposal) => proposal.id === id);
    if (!draft) throw new Problem('not_pending', 'No proposal with that id is waiting.');
    return draft;
  }

  private async widening(tenantId: string, next: NewVersion, base?: OwnSkill): Promise<string[]> {
    return findReviewReasons(tenantId, base ?? (await this.findRemovedSkill(tenantId, next)), next, !base);
  }

  /** Otherwise deleting and recreating a skill would bypass review. */
  private async findRemovedSkill(tenantId: string, { skill }: NewVersion): Promise<OwnSkill | undefined> {
    const [last] = await this.database.inTenant(
      tenantId,
      (tx) => tx.$queryRaw<{ digest: string }[]>`
        SELECT digest FROM skill_versions
        WHERE replace(name, '-', '_') = ${normalizeToolName(skill.name)} ORDER BY created_at DESC LIMIT 1`,
    );
    return last && this.withFiles(tenantId, last.digest);
  }

  private async withFiles(tenantId: string, digest: string): Promise<OwnSkill> {
    const version = await this.catalog.version(tenantId, digest);
    return { ...version, files: await this.store.files(version, tenantId) };
  }
}
