import pLimit from 'p-limit';
import { z } from 'zod';
import type { ByteSource } from '#platform/storage';
import { KIB, Problem, type Bundle } from '#shared/contracts';
import type { Channel } from './channel.js';

const CHUNK_BYTES = 512 * KIB;
const FILES_AT_ONCE = 16;

const chunkSchema = z.object({ data: z.string(), size: z.number(), version: z.string() });
export const fileListSchema = z.array(
  z.object({ path: z.string(), size: z.number(), version: z.string().optional() }),
);
export type FileList = z.infer<typeof fileListSchema>;

/** A folder in a sandbox. Paths are relative to it, and neither `..` nor a link leads out of it. */
export class SandboxFolder {
  constructor(
    private readonly channel: Channel,
    private readonly root: string,
  ) {}

  /** Creates missing folders. The write is atomic. */
  async write(path: string, content: ByteSource, { executable = false } = {}): Promise<void> {
    const send = (bytes: Uint8Array, last: boolean): Promise<void> =>
      this.channel.requestVoid('file.write', {
        root: this.root,
        path,
        data: Buffer.from(bytes).toString('base64'),
        last,
        executable,
      });
    let held: Uint8Array | undefined;
    for await (const piece of content instanceof Uint8Array ? [content] : content) {
      for (let offset = 0; offset < piece.length; offset += CHUNK_BYTES) {
        if (held) await send(held, false);
        held = piece.subarray(offset, offset + CHUNK_BYTES);
      }
    }
    await send(held ?? new Uint8Array(), true);
  }

  /** Files that start with `#!` are made executable. */
  async writeAll(files: Bundle): Promise<void> {
    await pLimit(FILES_AT_ONCE).map(files, ([path, bytes]) =>
      this.write(path, bytes, { executable: Buffer.from(bytes.subarray(0, 2)).toString() === '#!' }),
    );
  }

  async *read(path: string, maxBytes: number): AsyncGenerator<Buffer> {
    let first: z.infer<typeof chunkSchema> | undefined;
    for (let offset = 0; offset < (first?.size ?? 1); offset += CHUNK_BYTES) {
      const chunk = await this.channel.request(
        'file.read',
        { root: this.root, path, offset, length: CHUNK_BYTES },
        chunkSchema,
      );
      first ??= chunk;
      if (first.size > maxBytes)
        throw new Problem('too_large', `${path} is over the limit of ${maxBytes} bytes for one file.`);
      if (chunk.version !== first.version)
        throw new Problem('conflict', `${path} changed while it was being read.`);
      yield Buffer.from(chunk.data, 'base64').subarray(0, CHUNK_BYTES);
    }
  }

  /** 0 if there is no such file. */
  fileSize(path: string): Promise<number> {
    return this.channel.request('file.size', { root: this.root, path }, z.number());
  }

  remove(path: string): Promise<void> {
    return this.channel.requestVoid('file.remove', { root: this.root, path });
  }
}
