import { Injectable, type OnModuleInit } from '@nestjs/common';
import pLimit from 'p-limit';
import { v7 as uuid } from 'uuid';
import { Config } from '#platform/config';
import { Database } from '#platform/database';
import { Lifecycle, TenantLimiter } from '#platform/process';
import { log } from '#platform/telemetry';
import { DAY_MS, MIB, Problem } from '#shared/contracts';
import { Bucket, isStorageOutage, type Chunks } from './bucket.js';
import { freeSpentBuffers } from './buffer-gc.js';

/** An object is read by ranges, so that a slow reader holds no connection to S3. */
const RANGE_BYTES = 2 * MIB;
const FAILING_MS = 30_000;
const DELETIONS_AT_ONCE = 8;

const BEGIN_UPLOAD = `
  INSERT INTO loose_objects (key, due_at, is_upload)
  SELECT id || '/' || $1, now() + interval '2 hours', true FROM installation RETURNING key`;
/** Changes nothing once a row refers to the object, so it is safe after a commit whose answer was lost. */
const END_UPLOAD = `UPDATE loose_objects SET due_at = date_trunc('second', now()) WHERE key = $1`;
/** A deletion that does not finish is due again after `$1` milliseconds. */
const TAKE_DUE = `
  UPDATE loose_objects SET is_being_deleted = true, due_at = now() + $1 * interval '1 millisecond'
  WHERE key = ANY (ARRAY(
    SELECT key FROM loose_objects WHERE due_at <= now() AND ($2::text IS NULL OR key = $2)
    ORDER BY due_at LIMIT 100 FOR UPDATE SKIP LOCKED))
  RETURNING key, is_upload AS "isUpload"`;

/**
 * The objects in S3 that rows refer to by `object_key`. An object is whole before its row is committed, and is
 * deleted after its row. In between it is listed in `loose_objects`, which triggers keep in step with the rows.
 */
@Injectable()
export class Objects implements OnModuleInit {
  readonly isEnabled: boolean;
  private bucket?: Bucket;
  /** Each holds a socket and a range's memory. */
  private readonly reads = new TenantLimiter({ what: 'reads from S3', perTenant: 16, maxWaiting: 10_000 });

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
  ) {
    this.isEnabled = config.s3Url !== undefined;
  }

  async onModuleInit(): Promise<void> {
    if (this.config.s3Url) this.bucket = await Bucket.open(this.config.s3Url);
  }

  /** Whether S3 has just failed, so that work with another way to go need not wait for it again. */
  get isFailing(): boolean {
    return performance.now() - (this.bucket?.failedAt ?? -Infinity) < FAILING_MS;
  }

  /** Uploads an object, and has `commit` write the row that refers to it. Without that row the object is deleted. */
  async put<Result>(
    folder: 'artifacts' | `bundles/${string}`,
    chunks: Chunks,
    commit: (objectKey: string, size: number) => Promise<Result>,
  ): Promise<Result> {
    const { pool } = this.database.allTenants;
    const bucket = this.requireBucket();
    const { rows } = await pool.query<{ key: string }>(BEGIN_UPLOAD, [`${folder}/${uuid()}`]);
    const [{ key }] = rows as [{ key: string }];
    try {
      return await commit(key, await bucket.write(key, chunks).catch(logOutage));
    } finally {
      await pool.query(END_UPLOAD, [key]).catch((err: unknown) => log.warn({ err }, 'upload not ended'));
    }
  }

  /** From `start`, in whole ranges, until `end` is reached. */
  async *read(tenantId: string, key: string, start: number, end: number): AsyncGenerator<Uint8Array, void> {
    for (let position = start; position < end;) {
      const bytes = await this.reads
        .run(tenantId, () => this.requireBucket().read(key, position, RANGE_BYTES))
        .catch(logOutage);
      position += bytes.length;
      yield bytes;
      freeSpentBuffers(bytes.length);
    }
  }

  /** Deletes the loose objects that are due, or only the one named. What fails is left for the next time. */
  async removeLoose(onlyKey?: string): Promise<void> {
    const { bucket } = this;
    const { pool } = this.database.allTenants;
    const limit = pLimit(DELETIONS_AT_ONCE);
    try {
      while (bucket && !this.lifecycle.stopping.aborted) {
        const values = [this.config.expiryMs, onlyKey];
        const { rows } = await pool.query<{ key: string; isUpload: boolean }>(TAKE_DUE, values);
        if (rows.length === 0) return;
        await limit.map(rows, async ({ key, isUpload }) => {
          await bucket.remove(key);
          if (isUpload) await bucket.abortUploads(key);
          await pool.query('DELETE FROM loose_objects WHERE key = $1', [key]);
        });
      }
    } catch (err) {
      limit.clearQueue();
      log.warn({ err }, 'objects not deleted from S3 yet');
    }
  }

  /**
   * Deletes the artifacts that the database has no record of, as after a restore of an older backup. Only those past
   * the retention go: a younger one may belong to a newer copy of the database, which has the same id.
   */
  async removeUnknownArtifacts(): Promise<void> {
    const { bucket } = this;
    if (!bucket) return;
    const { prisma } = this.database.allTenants;
    const folder = `${(await prisma.deployment.findFirstOrThrow()).id}/artifacts/`;
    const cutoff = Math.max(0, Date.now() - (this.config.retentionDays + 1) * DAY_MS);
    // Names begin with their time, so the listing has the oldest first.
    const end = folder + uuid({ msecs: cutoff });
    for await (const objectKey of bucket.list(folder)) {
      if (objectKey >= end || this.lifecycle.stopping.aborted) return;
      if ((await prisma.blob.count({ where: { objectKey } })) === 0) await bucket.remove(objectKey);
    }
  }

  private requireBucket(): Bucket {
    if (this.bucket) return this.bucket;
    throw new Problem('storage_unavailable', 'The file is in S3, and SKILLYARD_S3_URL is not set.');
  }
}

function logOutage(error: unknown): never {
  if (isStorageOutage(error)) log.warn({ err: error.cause }, 'S3 request failed');
  throw error;
}
