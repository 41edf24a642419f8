import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import { MIB, Problem, REDACTED, toStorableText } from '#shared/contracts';
import { TenantLimiter } from '#platform/process';
import { Blobs, type StoredBlob } from '#platform/storage';
import { isText, type FoundValues, type Redactor } from '#security/vault';

const MAX_SEARCHED_BYTES = 32 * MIB;
/** The artifact that holds a call's `data` when that is too large for its row. */
const DATA_FILE = 'data.json';

/** Masks the names of artifacts, and the content of those that are text. */
@Injectable()
export class ArtifactMasker {
  /** A file is searched whole, in memory. */
  private readonly reads = new TenantLimiter({
    what: 'files to mask',
    perTenant: 1,
    total: 4,
    maxWaiting: 1000,
  });

  constructor(private readonly blobs: Blobs) {}

  /** The values at `paths` in a file that holds a call's `data`. */
  async findValues(tenantId: string, redactor: Redactor, file: StoredBlob): Promise<FoundValues> {
    if (file.name !== DATA_FILE) return [];
    if (file.size > MAX_SEARCHED_BYTES) return null;
    return this.reads.run(tenantId, async () =>
      redactor.findFileValues(await buffer(this.blobs.read(tenantId, file))),
    );
  }

  /** Returns the file as it is afterwards. */
  async mask(
    tenantId: string,
    redactor: Redactor,
    file: StoredBlob,
    values: FoundValues,
  ): Promise<StoredBlob> {
    if (!file.redacted && (await this.holdsText(tenantId, file)))
      await this.reads.run(tenantId, () => this.maskContent(tenantId, redactor, file, values));
    const { name } = await redactor.mask({ name: file.name }, values);
    if (name !== file.name) await this.blobs.rename(tenantId, file.id, toStorableText(name));
    return this.blobs.describe(tenantId, file.id);
  }

  private async holdsText(tenantId: string, { id, size, contentType }: StoredBlob): Promise<boolean> {
    // Asking for one byte gives the first chunk.
    return size > 0 && isText(contentType, await buffer(this.blobs.read(tenantId, { id, size: 1 })));
  }

  private async maskContent(
    tenantId: string,
    redactor: Redactor,
    file: StoredBlob,
    values: FoundValues,
  ): Promise<void> {
    try {
      if (file.size <= MAX_SEARCHED_BYTES) {
        const bytes = await buffer(this.blobs.read(tenantId, file));
        const masked = await redactor.maskFile(bytes, file.name === DATA_FILE, values);
        if (masked) await this.blobs.redact(tenantId, file.id, masked, masked.length - file.size);
        return;
      }
    } catch (error) {
      // Masks may make a file longer than a file may be, or than the tenant has room for.
      if (!(error instanceof Problem && error.code === 'too_large')) throw error;
    }
    await this.blobs.redact(tenantId, file.id, Buffer.from(REDACTED));
  }
}
