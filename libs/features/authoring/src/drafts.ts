import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import type { z } from 'zod';
import { recordAudit } from '#security/audit';
import { readArchive, SkillStore, staleBase, type Author, type NewVersion } from '#execution/catalog';
import { Config } from '#platform/config';
import {
  draftSchema,
  MIB,
  notFound,
  parseStored,
  Problem,
  toStorableText,
  normalizeToolName,
  type Bundle,
  type DraftInfo,
  type InstalledSkill,
  type JsonObject,
  type Skill,
  type TestReport,
} from '#shared/contracts';
import {
  readInParts,
  writeInParts,
  Database,
  lockForTenant,
  Prisma,
  type Draft as DraftRow,
  type Transaction,
} from '#platform/database';
import { emitEvent } from '#platform/events';
import { runPaced, stringifyPaced } from '#platform/process';
import { isTestSuite, pack } from '#shared/formats';
import { Inspector } from './inspector.js';
import { Installer } from './installer.js';
import { describeAddedSecrets } from './permission-widening.js';

const MAX_PENDING = 200;
/** The queue is read and sent whole. */
const MAX_PENDING_BYTES = 4 * MIB;
const MAX_PENDING_ARCHIVE_BYTES = 1024 * MIB;
/** Longer than any install, so that only a dead process's approval is ever taken over. */
const APPROVAL_LOCK_MS = 15 * 60_000;

const MAX_CAUSE_CHARS = 1500;

export interface ApprovedSkill extends InstalledSkill {
  /** Absent if none were run. */
  tests?: TestReport;
}

export interface NewDraft {
  origin: 'learned' | 'generated' | 'proposed' | 'kept';
  skill: Skill;
  files: Bundle;
  evidence: JsonObject;
  /** A draft with a known fingerprint is never queued again, even if the first was rejected. */
  fingerprint?: string;
  /** The version that the draft changes. The draft is refused once another version is current. */
  baseDigest?: string;
}

const summarySchema = draftSchema.pick({
  description: true,
  format: true,
  version: true,
  tools: true,
  secrets: true,
  tcp: true,
  evidence: true,
});
type Summary = z.infer<typeof summarySchema>;

function toDraftInfo({
  id,
  name,
  origin,
  status,
  summary,
  baseDigest,
  lastError,
  createdBy,
  createdAt,
}: Omit<DraftRow, 'archive'>): DraftInfo {
  return {
    id,
    name,
    origin,
    status: status as DraftInfo['status'],
    ...parseStored(summarySchema, summary),
    baseDigest,
    lastError,
    createdBy,
    createdAt: createdAt.toISOString(),
  };
}

/** Code can describe itself differently each time it loads. */
function assertAsShown(draft: DraftInfo, { name, secrets }: Skill): void {
  const surprises = describeAddedSecrets(draft.secrets, secrets);
  if (normalizeToolName(name) !== normalizeToolName(draft.name)) surprises.push(`It calls itself ${name}.`);
  if (surprises.length > 0)
    throw new Problem('invalid_skill', `It no longer loads as the draft shows it. ${surprises.join(' ')}`);
}

async function assertRoomInQueue(
  tx: Transaction,
  tenantId: string,
  summaryBytes: number,
  archiveBytes: number,
): Promise<void> {
  await lockForTenant(tx, 'drafts', tenantId);
  const [{ count = 0, bytes = 0, archives = 0 } = {}] = await tx.$queryRaw<Record<string, number>[]>`
    SELECT count(*)::int AS count, coalesce(sum(octet_length(summary)), 0)::float8 AS bytes,
      coalesce(sum(octet_length(archive)), 0)::float8 AS archives
    FROM drafts WHERE status = 'pending'`;
  if (count >= MAX_PENDING)
    throw new Problem('conflict', `${MAX_PENDING} drafts are already waiting for review.`);
  if (archives + archiveBytes > MAX_PENDING_ARCHIVE_BYTES)
    throw new Problem(
      'too_large',
      `With this draft, the files that wait for review are over ${MAX_PENDING_ARCHIVE_BYTES} bytes.`,
    );
  if (bytes + summaryBytes > MAX_PENDING_BYTES)
    throw new Problem(
      'too_large',
      `With this draft, the schemas and diffs that wait for review are over ${MAX_PENDING_BYTES} bytes.`,
    );
}

const notPending = (): Problem => new Problem('not_pending', 'That draft is not waiting for review.');
const wherePending = (id: string): Prisma.DraftWhereInput => ({ id, status: 'pending' });
const whereUndecided = (id: string): Prisma.DraftWhereInput => ({
  ...wherePending(id),
  OR: [{ lockedUntil: null }, { lockedUntil: { lt: new Date() } }],
});

async function closeDraft(
  tx: Transaction,
  { tenantId, actor }: Author,
  { id, name }: DraftInfo,
  status: 'approved' | 'rejected',
  where: Prisma.DraftWhereInput,
): Promise<void> {
  const { count } = await tx.draft.updateMany({ where, data: { status, archive: null, lastError: null } });
  if (count === 0) throw notPending();
  await recordAudit(tx, { tenantId, actor, action: `draft.${status}`, details: { id, name } });
}

/** The one review queue for new skills and changes, whatever their origin. */
@Injectable()
export class Drafts {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly inspector: Inspector,
    private readonly installer: Installer,
    private readonly store: SkillStore,
  ) {}

  add(
    author: Author,
    draft: NewDraft & { fingerprint?: undefined },
    signal?: AbortSignal,
  ): Promise<DraftInfo>;
  /** Undefined if the fingerprint is already known. */
  add(author: Author, draft: NewDraft): Promise<DraftInfo | undefined>;
  async add(
    author: Author,
    { origin, skill, files, evidence, fingerprint, baseDigest }: NewDraft,
    signal?: AbortSignal,
  ): Promise<DraftInfo | undefined> {
    const { tenantId, actor } = author;
    const { name, description, format, version, secrets, tcp } = skill;
    const tools = skill.tools.map(({ id, description, tier, inputSchema }) => ({
      id,
      description,
      tier,
      inputSchema,
    }));
    const summary = await stringifyPaced(tenantId, {
      tcp,
      description,
      format,
      version,
      tools,
      secrets,
      evidence,
    } satisfies Summary);
    const id = uuid();
    const archive = await pack(files);
    if (archive.length > this.config.maxBundleBytes)
      throw new Problem(
        'too_large',
        `The draft's files are over ${this.config.maxBundleBytes} bytes, packed.`,
      );
    await this.installer.assertMayDraft(author);
    return this.database.inTenant(tenantId, async (tx) => {
      await assertRoomInQueue(tx, tenantId, Buffer.byteLength(summary), archive.length);
      const [row] = await tx.draft.createManyAndReturn({
        data: {
          tenantId,
          id,
          name,
          origin,
          status: 'pending',
          fingerprint: fingerprint ?? null,
          baseDigest: baseDigest ?? null,
          summary,
          createdBy: actor,
        },
        omit: { archive: true },
        skipDuplicates: true,
      });
      if (!row) return undefined;
      await writeInParts(
        tx,
        archive,
        (value) => tx.$executeRaw`UPDATE drafts SET archive = ${value} WHERE id = ${id}::uuid`,
      );
      await recordAudit(tx, { tenantId, actor, action: 'draft.created', details: { id, name, origin } });
      await emitEvent(tx, { tenantId, type: 'draft.created', data: { id, name, origin } });
      signal?.throwIfAborted();
      return toDraftInfo(row);
    });
  }

  /** Oldest first. */
  async pending(tenantId: string): Promise<DraftInfo[]> {
    const rows = await this.database.inTenant(tenantId, (tx) =>
      tx.draft.findMany({ where: { status: 'pending' }, omit: { archive: true }, orderBy: { id: 'asc' } }),
    );
    return runPaced(tenantId, () => rows.map(toDraftInfo));
  }

  async findPending(tenantId: string, nameOrId: string): Promise<DraftInfo> {
    const found = (await this.pending(tenantId)).filter(
      ({ id, name }) => id === nameOrId || name === nameOrId,
    );
    if (found.length > 1)
      throw new Problem(
        'conflict',
        `Several drafts are named ${nameOrId}. Give one's id: ${found.map(({ id }) => id).join(', ')}.`,
      );
    if (!found[0]) throw notPending();
    return found[0];
  }

  /** A decided draft has no files. */
  async read(tenantId: string, id: string): Promise<{ draft: DraftInfo; files: Bundle }> {
    const row = await this.database.inTenant(tenantId, (tx) =>
      tx.draft.findFirst({ where: { id }, omit: { archive: true } }),
    );
    if (!row) throw notFound('draft');
    const archive = await readInParts((start, length) =>
      this.database.inTenant(
        tenantId,
        (tx) => tx.$queryRaw`
        SELECT encode(substring(archive FROM ${start}::int FOR ${length}::int), 'base64') AS base64
        FROM drafts WHERE id = ${id}::uuid`,
      ),
    );
    return {
      draft: await runPaced(tenantId, () => toDraftInfo(row)),
      files: archive ? await readArchive(tenantId, archive, this.config) : new Map(),
    };
  }

  /** Installs the draft, unless `veto` throws. After a failure the draft stays in the queue with the cause. */
  async approve(
    author: Author,
    id: string,
    veto?: (version: NewVersion) => Promise<void>,
  ): Promise<ApprovedSkill> {
    const { tenantId } = author;
    const { draft, files } = await this.read(tenantId, id);
    const lock = {
      where: whereUndecided(id),
      data: { lockedUntil: new Date(Date.now() + APPROVAL_LOCK_MS) },
    };
    if ((await this.database.inTenant(tenantId, (tx) => tx.draft.updateMany(lock))).count === 0)
      throw notPending();
    try {
      const { confined, tests } = await this.check(tenantId, draft, files);
      const version = await this.installer.prepare(author, files, {
        confined,
        async veto(next) {
          assertAsShown(draft, next.skill);
          await veto?.(next);
        },
      });
      const summary = await this.installer.summarize(tenantId, version);
      await this.installer.activate(author, version.digest, {
        base: draft.baseDigest,
        record: (tx) => closeDraft(tx, author, draft, 'approved', wherePending(id)),
      });
      return { ...summary, tests };
    } catch (error) {
      const cause = error instanceof Problem ? error.message : 'An internal error; the log has the cause.';
      const data = { lockedUntil: null, lastError: toStorableText(cause) };
      await this.database.inTenant(tenantId, (tx) => tx.draft.updateMany({ where: wherePending(id), data }));
      throw error;
    }
  }

  async reject(author: Author, id: string): Promise<void> {
    const { tenantId } = author;
    const { draft } = await this.read(tenantId, id);
    await this.database.inTenant(tenantId, (tx) =>
      closeDraft(tx, author, draft, 'rejected', whereUndecided(id)),
    );
  }

  /** A change must apply to the current version, and pass the skill's tests. */
  private async check(
    tenantId: string,
    { name, origin, baseDigest }: DraftInfo,
    files: Bundle,
  ): Promise<{ confined: boolean; tests?: TestReport }> {
    if (origin !== 'proposed') return { confined: false };
    const current = await this.store.current(tenantId, name);
    if ((current?.digest ?? null) !== baseDigest) throw staleBase(name, baseDigest);
    const hasTests = [...files.keys()].some((path) => isTestSuite(files, path));
    const tests = hasTests ? await this.inspector.test(tenantId, files) : undefined;
    if (tests && !tests.passed)
      throw new Problem(
        'tests_failed',
        `Its tests failed.
${tests.output.slice(-MAX_CAUSE_CHARS)}`,
      );
    return { confined: current?.skill.onlyHosts !== undefined, tests };
  }
}
