import { Injectable } from '@nestjs/common';
import mime from 'mime';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { Config } from '#platform/config';
import { MIB, notFound, Problem, toStorableText } from '#shared/contracts';
import { Database } from '#platform/database';
import { ArtifactQuota, type Reservation } from './artifact-quota.js';
import { isStorageOutage } from './bucket.js';
import { freeSpentBuffers } from './buffer-gc.js';
import { Objects } from './objects.js';

const CHUNK_BYTES = MIB;
const MASKED_NAME = 'The masked file';
const WRITE_CHUNK = 'INSERT INTO blob_chunks (tenant_id, blob_id, position, bytes) VALUES ($1, $2, $3, $4)';
/** A tenant's temporary blobs may hold as much as this many of the largest file. */
const MAX_TEMPORARY_FILES = 20;
const GROW_TEMPORARY = `
  WITH grown AS (UPDATE blobs SET size = $2 WHERE id = $1)
  SELECT coalesce(sum(size), 0)::float8 AS others FROM blobs WHERE call_id IS NULL AND id <> $1`;
/** The driver reads results as text, and base64 is shorter than the default, hex. */
const READ_CHUNK = `
  SELECT object_key AS "objectKey", encode(bytes, 'base64') AS base64
  FROM blobs b LEFT JOIN blob_chunks c ON c.tenant_id = b.tenant_id AND blob_id = id AND position = $2 WHERE id = $1`;

export type ByteSource = Uint8Array | AsyncIterable<Uint8Array>;

export const blobInfoSchema = z.object({
  id: z.string(),
  name: z.string(),
  contentType: z.string(),
  size: z.number(),
});
export type BlobInfo = z.infer<typeof blobInfoSchema>;

export type StoredBlob = BlobInfo & { callId: string | null; redacted: boolean };

export interface NewBlob {
  name: string;
  /** Guessed from the name when absent. */
  contentType?: string;
  /** Makes the blob an artifact of this call. A blob with no call is temporary, and is removed within the hour. */
  callId?: string;
  /** Keeps an artifact out of S3. A temporary blob is always in Postgres. */
  inPostgres?: boolean;
}

type NewRow = Omit<BlobInfo, 'size'> & { tenantId: string; callId: string | null };
type ChunkRow = Record<'objectKey' | 'base64', string | null>;

function* slice(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
}

async function* inChunks(source: ByteSource): AsyncGenerator<Buffer<ArrayBuffer>> {
  let pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of source instanceof Uint8Array ? slice(source) : source) {
    pieces.push(piece);
    size += piece.length;
    if (size < CHUNK_BYTES) continue;
    yield Buffer.concat(pieces);
    pieces = [];
    size = 0;
  }
  if (size > 0) yield Buffer.concat(pieces);
}

async function* withinQuota(
  chunks: AsyncIterable<Uint8Array>,
  reservation?: Reservation,
): AsyncGenerator<Uint8Array> {
  for await (const bytes of chunks) {
    await reservation?.grow(bytes.length);
    yield bytes;
  }
}

/** Files in Postgres or S3, written and read a chunk at a time. */
@Injectable()
export class Blobs {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly quota: ArtifactQuota,
    private readonly objects: Objects,
  ) {}

  async put(tenantId: string, blob: NewBlob, source: ByteSource): Promise<BlobInfo> {
    const name = toStorableText(blob.name);
    const contentType = blob.contentType ?? mime.getType(name) ?? 'application/octet-stream';
    const info = { id: uuid(), name, contentType };
    const row = { ...info, tenantId, callId: blob.callId ?? null };
    const reservation = blob.callId ? this.quota.reserve(tenantId) : undefined;
    try {
      const chunks = withinQuota(this.withinLimit(name, source), reservation);
      const isForS3 = blob.callId && this.objects.isEnabled && !blob.inPostgres;
      const size = await (isForS3 ? this.writeObject(row, chunks) : this.writeChunks(row, chunks));
      reservation?.commit();
      return { ...info, size };
    } finally {
      reservation?.release();
    }
  }

  /** For a result that was too long for its call's row. That must not fail the call, so Postgres stands in for S3. */
  async putOverflow(tenantId: string, blob: NewBlob, open: () => ByteSource): Promise<BlobInfo> {
    try {
      return await this.put(tenantId, { ...blob, inPostgres: this.objects.isFailing }, open());
    } catch (error) {
      if (!isStorageOutage(error)) throw error;
      return this.put(tenantId, { ...blob, inPostgres: true }, open());
    }
  }

  /** A file's bytes, which fail as soon as there are more than one file may hold. */
  async *withinLimit(name: string, source: ByteSource): AsyncGenerator<Buffer<ArrayBuffer>> {
    const { maxFileBytes } = this.config;
    let size = 0;
    for await (const bytes of inChunks(source)) {
      size += bytes.length;
      if (size > maxFileBytes)
        throw new Problem('too_large', `${name} is over the limit of ${maxFileBytes} bytes for one file.`);
      yield bytes;
    }
  }

  find(tenantId: string, id: string): Promise<(StoredBlob & { objectKey: string | null }) | null> {
    return this.database.inTenant(tenantId, (tx) => tx.blob.findFirst({ where: { id } }));
  }

  async describe(tenantId: string, id: string): Promise<StoredBlob> {
    const blob = await this.find(tenantId, id);
    if (!blob) throw notFound('artifact');
    return blob;
  }

  async *read(tenantId: string, { id, size }: Pick<BlobInfo, 'id' | 'size'>): AsyncGenerator<Uint8Array> {
    for (let position = 0; position < size;) {
      const [chunk] = await this.database.queryInTenant<ChunkRow>(tenantId, READ_CHUNK, [id, position]);
      if (chunk?.objectKey) return yield* this.objects.read(tenantId, chunk.objectKey, position, size);
      if (!chunk?.base64) throw notFound('artifact');
      const bytes = Buffer.from(chunk.base64, 'base64');
      position += bytes.length;
      yield bytes;
      freeSpentBuffers(bytes.length);
    }
  }

  async rename(tenantId: string, id: string, name: string): Promise<void> {
    await this.database.inTenant(tenantId, (tx) => tx.blob.updateMany({ where: { id }, data: { name } }));
  }

  /** Puts masked bytes in place of a blob's own, in one commit. `growth` counts against the tenant's limit. */
  async redact(tenantId: string, id: string, masked: Uint8Array, growth = 0): Promise<void> {
    const reservation = this.quota.reserve(tenantId);
    try {
      if (growth > 0) await reservation.grow(growth);
      const objectKey = (await this.find(tenantId, id))?.objectKey;
      await (objectKey ? this.replaceObject(tenantId, id, masked) : this.replaceChunks(tenantId, id, masked));
      reservation.commit();
      if (objectKey) await this.objects.removeLoose(objectKey);
    } finally {
      reservation.release();
    }
  }

  async remove(tenantId: string, id: string): Promise<void> {
    await this.database.inTenant(tenantId, (tx) => tx.blob.deleteMany({ where: { id } }));
  }

  /** The blob is temporary until its last chunk is written. Returns the size. */
  private async writeChunks({ callId, ...row }: NewRow, chunks: AsyncIterable<Uint8Array>): Promise<number> {
    const { tenantId, id } = row;
    let size = 0;
    await this.database.inTenant(tenantId, (tx) => tx.blob.createMany({ data: { ...row, size } }));
    try {
      for await (const bytes of chunks) {
        // A small file is over in a moment, and is spared the count.
        if (!callId && size > 0) await this.growTemporary(tenantId, id, size + bytes.length);
        await this.database.queryInTenant(tenantId, WRITE_CHUNK, [tenantId, id, size, bytes]);
        size += bytes.length;
        freeSpentBuffers(bytes.length);
      }
      const data = { size, callId };
      await this.database.inTenant(tenantId, (tx) => tx.blob.updateMany({ where: { id }, data }));
      return size;
    } catch (error) {
      await this.remove(tenantId, id);
      throw error;
    }
  }

  /** A stalled upload or an unread download keeps its blob, so those need a limit of their own. */
  private async growTemporary(tenantId: string, id: string, size: number): Promise<void> {
    const limit = MAX_TEMPORARY_FILES * this.config.maxFileBytes;
    const [row] = await this.database.queryInTenant<{ others: number }>(tenantId, GROW_TEMPORARY, [id, size]);
    if ((row?.others ?? 0) + size <= limit) return;
    const message = `This tenant has ${limit} bytes of files in transit, the most it may.`;
    throw new Problem('tenant_busy', message, { retryAfter: 1 });
  }

  private async writeObject(row: NewRow, chunks: AsyncIterable<Uint8Array>): Promise<number> {
    try {
      return await this.objects.put('artifacts', chunks, async (objectKey, size) => {
        const data = { ...row, objectKey, size };
        await this.database.inTenant(row.tenantId, (tx) => tx.blob.createMany({ data }));
        return size;
      });
    } catch (error) {
      if (!isStorageOutage(error)) throw error;
      throw new Problem(error.code, `The tool ran, but ${row.name} could not be kept: ${error.message}`);
    }
  }

  private async replaceChunks(tenantId: string, id: string, masked: Uint8Array): Promise<void> {
    const { id: copyId, size } = await this.put(tenantId, { name: MASKED_NAME }, masked);
    await this.database.inTenant(tenantId, async (tx) => {
      const { count } = await tx.blob.updateMany({ where: { id }, data: { size, redacted: true } });
      await tx.blobChunk.deleteMany({ where: { blobId: id } });
      if (count > 0) await tx.blobChunk.updateMany({ where: { blobId: copyId }, data: { blobId: id } });
      await tx.blob.deleteMany({ where: { id: copyId } });
    });
  }

  private async replaceObject(tenantId: string, id: string, masked: Uint8Array): Promise<void> {
    await this.objects.put('artifacts', this.withinLimit(MASKED_NAME, masked), (objectKey, size) =>
      this.database.inTenant(tenantId, (tx) =>
        tx.blob.updateMany({ where: { id }, data: { objectKey, size, redacted: true } }),
      ),
    );
  }
}
