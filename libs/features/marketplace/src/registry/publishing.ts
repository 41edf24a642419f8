import { Injectable } from '@nestjs/common';
import { recordAudit } from '#security/audit';
import type { Author } from '#execution/catalog';
import { Config } from '#platform/config';
import {
  digestSchema,
  invalid,
  withBoundedErrors,
  toFieldIssues,
  notFound,
  PLATFORM_TENANT,
  Problem,
  publicationSchema,
  toStorableText,
  type ReviewQuery,
  type Submission,
  type WithWarnings,
} from '#shared/contracts';
import { lockForTenant, readInParts, writeInParts, Database, type Transaction } from '#platform/database';
import { emitEvent } from '#platform/events';
import { mapPaced } from '#platform/process';
import { isSignedBy, toPublicationWarnings } from '#shared/formats';
import { openArchive } from '../archives.js';
import { listPermissions } from '../permissions.js';
import { ExampleSeeder } from './examples.js';
import { registryReads } from './registry.js';
import { toRow, toSubmission, type ItemRow } from './rows.js';

const MAX_WAITING = 20;
const STORE_TIMEOUT_MS = 60_000;
/** A row's manifest and permissions may hold megabytes. */
const BATCH_ROWS = 8;

export interface Upload {
  archive: Uint8Array;
  signature: string;
  manifest: unknown;
}

/** A name belongs to the publisher that first had it approved. */
async function assertNameIsFree(
  tx: Transaction,
  { tenantId, name, nameKey }: Pick<ItemRow, 'tenantId' | 'name' | 'nameKey'>,
): Promise<void> {
  const where = { nameKey, tenantId: { not: tenantId }, status: { in: ['approved', 'quarantined'] } };
  if ((await tx.registryItem.count({ where })) > 0)
    throw new Problem('conflict', `The name ${name} belongs to another publisher.`);
}

/** Tells each tenant whose current version of the skill is this item. */
async function announceWithdrawal(
  tx: Transaction,
  { name, version, publisher, sha256 }: ItemRow,
): Promise<void> {
  const tenants = await tx.$queryRaw<{ tenantId: string }[]>`
    SELECT tenant_id AS "tenantId" FROM market_installs JOIN skills USING (tenant_id, digest)
    WHERE sha256 = ${sha256} AND version = ${version} AND publisher = ${publisher}`;
  for (const { tenantId } of tenants)
    await emitEvent(tx, { tenantId, type: 'skill.withdrawn', data: { name, version, publisher } });
}

/** `read` gives the batch of rows that follows `last`. */
async function* readSubmissions(
  tenantId: string,
  read: (last?: ItemRow) => Promise<ItemRow[]>,
): AsyncGenerator<Submission[]> {
  let last: ItemRow | undefined;
  do {
    const rows = await read(last);
    yield await mapPaced(tenantId, rows, toSubmission);
    last = rows[BATCH_ROWS - 1];
  } while (last);
}

/** How items enter the built-in registry: tenants submit them, and the operator decides. */
@Injectable()
export class Publishing {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly examples: ExampleSeeder,
  ) {}

  /** Earlier items keep the key that signed them. */
  async registerKey(author: Author, publicKey: string): Promise<void> {
    const { tenantId } = author;
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.registryPublisher.upsert({
        where: { tenantId },
        create: { tenantId, publicKey },
        update: { publicKey },
      });
      await recordAudit(tx, { ...author, action: 'registry.key_registered', details: { publicKey } });
    });
  }

  async findKey(tenantId: string): Promise<string | null> {
    const registered = await this.database.inTenant(tenantId, (tx) => tx.registryPublisher.findFirst());
    return registered?.publicKey ?? null;
  }

  async publish(author: Author, { archive, signature, manifest }: Upload): Promise<WithWarnings<Submission>> {
    const { tenantId } = author;
    const parsed = withBoundedErrors(publicationSchema).safeParse(manifest);
    if (!parsed.success) throw invalid('bad_request', 'Bad manifest_json', toFieldIssues(parsed.error));
    const { name, version, description, skill_id: skillId = name } = parsed.data;
    if (skillId !== name) throw new Problem('bad_request', 'In manifest_json, name must equal skill_id.');
    const { publicKey, publisher } = await this.findPublisher(tenantId);
    if (!isSignedBy(archive, signature, publicKey))
      throw new Problem(
        'bad_signature',
        "The signature is not your registered key's, over the bundle's SHA-256 in hex.",
      );
    const read = await openArchive(tenantId, archive, name, this.config);
    const data = toRow({
      tenantId,
      publisher,
      publicKey,
      signature: Buffer.from(signature, 'base64').toString('base64'),
      status: 'submitted',
      manifest: { ...parsed.data, description: description ?? read.skill.description },
      permissions: await listPermissions(tenantId, read),
      archive,
    });
    await this.examples.ensureSeeded();
    await registryReads.run(tenantId, () => assertNameIsFree(this.database.allTenants.prisma, data));
    const store = async (tx: Transaction): Promise<Submission> => {
      // One at a time, so that the count stays true.
      await lockForTenant(tx, 'submissions', tenantId);
      if ((await tx.registryItem.count({ where: { status: 'submitted' } })) >= MAX_WAITING)
        throw new Problem('conflict', `${MAX_WAITING} of your submissions are already waiting for review.`);
      const [row] = await tx.registryItem.createManyAndReturn({
        data: { ...data, archive: new Uint8Array() },
        skipDuplicates: true,
        omit: { archive: true },
      });
      if (!row)
        throw new Problem('conflict', `${name} ${version} is already published. Give it a new version.`);
      await writeInParts(
        tx,
        archive,
        (value) => tx.$executeRaw`UPDATE registry_items SET archive = ${value} WHERE id = ${row.id}::uuid`,
      );
      await recordAudit(tx, {
        ...author,
        action: 'registry.submitted',
        details: { id: row.id, name, version, sha256: row.sha256 },
      });
      return toSubmission(row);
    };
    const submission = await this.database.inTenant(tenantId, store, STORE_TIMEOUT_MS);
    return { ...submission, warnings: toPublicationWarnings(read.skill.warnings) };
  }

  /** Newest first, in batches. */
  submissions(tenantId: string): AsyncGenerator<Submission[]> {
    return readSubmissions(tenantId, (last) =>
      this.database.inTenant(tenantId, (tx) =>
        tx.registryItem.findMany({
          where: last ? { id: { lt: last.id } } : {},
          omit: { archive: true },
          orderBy: { id: 'desc' },
          take: BATCH_ROWS,
        }),
      ),
    );
  }

  /** Oldest first, in batches. */
  async *queue({ status }: ReviewQuery): AsyncGenerator<Submission[]> {
    await this.examples.ensureSeeded();
    yield* readSubmissions(PLATFORM_TENANT, (last) =>
      this.database.allTenants.prisma.registryItem.findMany({
        where: { status, ...(last && { id: { gt: last.id } }) },
        omit: { archive: true },
        orderBy: { id: 'asc' },
        take: BATCH_ROWS,
      }),
    );
  }

  /** A bundle that is not public, for its publisher or the operator. */
  async privateArchive(tenantId: string, sha256: string): Promise<Uint8Array | undefined> {
    if (!digestSchema.safeParse(sha256).success) return undefined;
    return readInParts((start, length) => {
      const read = (tx: Transaction): Promise<{ base64: string }[]> => tx.$queryRaw`
        SELECT encode(substring(archive FROM ${start}::int FOR ${length}::int), 'base64') AS base64
        FROM registry_items WHERE sha256 = ${sha256} AND status <> 'approved' LIMIT 1`;
      return tenantId === PLATFORM_TENANT
        ? read(this.database.allTenants.prisma)
        : this.database.inTenant(tenantId, read);
    });
  }

  decide(
    { actor }: Author,
    id: string,
    status: ReviewQuery['status'],
    given?: string | null,
  ): Promise<Submission> {
    const notes = given ? toStorableText(given) : null;
    return this.database.allTenants.transaction(async (tx) => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('registry reviews'))`;
      const row = await tx.registryItem.findFirst({ where: { id }, omit: { archive: true } });
      if (!row) throw notFound('submission');
      if (status !== 'rejected') await assertNameIsFree(tx, row);
      const { tenantId, name, version, sha256 } = row;
      await tx.registryItem.updateMany({ where: { tenantId, id }, data: { status, notes } });
      await recordAudit(tx, {
        tenantId,
        actor,
        action: `registry.${status}`,
        details: { id, name, version, sha256 },
      });
      await emitEvent(tx, {
        tenantId,
        type: 'submission.decided',
        data: { id, name, version, status, notes },
      });
      if (row.status === 'approved' && status !== 'approved') await announceWithdrawal(tx, row);
      return toSubmission({ ...row, status, notes });
    });
  }

  private findPublisher(tenantId: string): Promise<Pick<ItemRow, 'publisher' | 'publicKey'>> {
    return this.database.inTenant(tenantId, async (tx) => {
      const registered = await tx.registryPublisher.findFirst();
      if (!registered)
        throw new Problem('no_publisher_key', 'Register a signing key first: skillyard marketplace keygen');
      return { publicKey: registered.publicKey, publisher: (await tx.tenant.findFirstOrThrow()).slug };
    });
  }
}
