import { randomUUID } from 'node:crypto';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { log } from '#platform/telemetry';
import { MIB } from '#shared/contracts';
import { Objects } from './objects.js';

/** A file with no name, which goes when it is closed or the process ends. */
async function saveUnnamed(bytes: Uint8Array): Promise<FileHandle> {
  const path = join(tmpdir(), `skillyard-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  try {
    await unlink(path);
    await file.writeFile(bytes);
    return file;
  } catch (error) {
    await file.close();
    throw error;
  }
}

/** Keeps what was read of objects on this machine's disk, so that reading it again does not need S3. */
@Injectable()
export class ObjectCache {
  private readonly files = new LRUCache<string, FileHandle>({
    max: 256,
    maxSize: 512 * MIB,
    ttl: 86_400_000,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    dispose: (file) => void file.close(),
  });

  constructor(private readonly objects: Objects) {}

  async read(tenantId: string, key: string, start: number, end: number): Promise<Buffer> {
    const bytes = Buffer.alloc(end - start);
    const range = `${key} ${start}-${end}`;
    const cached = await this.files.get(range)?.read(bytes, 0, bytes.length, 0);
    if (cached?.bytesRead === bytes.length) return bytes;
    let filled = 0;
    for await (const chunk of this.objects.read(tenantId, key, start, end)) {
      bytes.set(chunk.subarray(0, bytes.length - filled), filled);
      filled += chunk.length;
    }
    await saveUnnamed(bytes).then(
      (file) => this.files.set(range, file, { size: bytes.length }),
      (err: unknown) => log.warn({ err }, 'object not cached'),
    );
    return bytes;
  }
}
