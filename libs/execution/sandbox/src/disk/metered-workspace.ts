import type { ByteSource } from '#platform/storage';
import { Problem } from '#shared/contracts';
import type { FileList } from '../files.js';
import { WORKSPACE } from '../paths.js';
import type { Sandbox } from '../sandbox.js';
import type { Meter, Reading } from './meter.js';

const ESTIMATE_ADVICE =
  'That counts all that the disk lost while a program held a Unix socket or a removed file there. Keep those in /tmp.';

/** A workspace during one use of a sandbox. */
export class MeteredWorkspace {
  /** The files that the work wrote under /data/out. Set when the work ends. */
  written: FileList = [];
  /** The size at the last measurement. */
  bytes: number;
  /** The smallest size in this use. Other workspaces may have taken the room that was freed since its start. */
  private leastBytes: number;
  /** The size of an upload under way. The old and the new file coexist for a moment. */
  private uploadBytes = 0;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly meter: Meter,
    /** The workspace's limit, lowered if the tenant's other workspaces leave less room. */
    public limit: number,
    bytes: number,
  ) {
    this.bytes = this.leastBytes = bytes;
  }

  get isFull(): boolean {
    return this.bytes > this.limit;
  }

  /** A workspace that was already over its limit may keep its size, but not grow back to it. */
  get ceiling(): number {
    return Math.max(this.limit, this.leastBytes) + this.uploadBytes;
  }

  noteSize(bytes: number): void {
    this.bytes = bytes;
    this.leastBytes = Math.min(this.leastBytes, bytes);
  }

  /** Writes a file of a known size, unless that would take the workspace past its limit. */
  async write(path: string, size: number, content: ByteSource): Promise<void> {
    const folder = this.sandbox.folder(WORKSPACE);
    if (this.bytes + size > this.limit) {
      if (this.bytes + size - (await folder.fileSize(path)) > this.limit) throw this.createFullError();
      this.uploadBytes = size;
      await this.meter.watch(this.ceiling);
    }
    await folder.write(path, content);
    this.uploadBytes = 0;
  }

  createFullError(reading?: Reading): Problem {
    const advice = reading?.isEstimate ? ESTIMATE_ADVICE : 'Delete files from it first.';
    return new Problem(
      'workspace_full',
      `The workspace may hold ${this.limit} bytes and has no room left. ${advice}`,
    );
  }
}
