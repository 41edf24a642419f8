import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { ByteSource } from '#artifacts';
import { Config } from '#config';
import { Problem } from '#contracts';
import { Database } from '#database';
import { Caches, type Cache } from '#redis';
import { log } from '#telemetry';
import { fileListSchema, type FileList } from './files.js';
import { WORKSPACE } from './paths.js';
import type { Sandbox } from './sandbox.js';
import type { SandboxSpec } from './sandboxes.js';

const WATCH_MS = 1000;

/** The sandbox that shell, Python and file transfers share. */
export const WORKSPACE_SANDBOX = { reuse: 'workspace', workspace: 'mounted' } as const;

type WorkspaceOwner = Pick<SandboxSpec, 'tenant' | 'user'>;

const bytesSchema = z.int().min(0);
const endSchema = z.object({ bytes: bytesSchema, written: fileListSchema });

/** Names one workspace, and all of its tenant's together. */
const keysOf = (tenantId: string, user: string): string[] =>
  [[tenantId, user], [tenantId]].map((key) => JSON.stringify(key));

/** A workspace during one use of a sandbox. */
export class WorkspaceVisit {
  /** The files under /data/out that the work wrote. Known once it is over. */
  written: FileList = [];

  constructor(
    private readonly sandbox: Sandbox,
    /** What it may hold: its own limit, or less if the tenant's other workspaces leave less. */
    readonly limit: number,
    /** What it held when last measured. */
    public bytes: number,
  ) {}

  get isFull(): boolean {
    return this.bytes > this.limit;
  }

  /** Writes a file of a known size, unless that would take the workspace past its limit. */
  async write(path: string, size: number, content: ByteSource): Promise<void> {
    const folder = this.sandbox.folder(WORKSPACE);
    if (this.bytes + size > this.limit && this.bytes + size - (await folder.sizeOf(path)) > this.limit)
      throw this.full();
    await folder.write(path, content);
  }

  full(): Problem {
    return new Problem(
      'workspace_full',
      `The workspace may hold ${this.limit} bytes and has no room left. Delete files from it first.`,
    );
  }
}

/** Holds workspaces to their limits, and finds the files that work left in /data/out. */
@Injectable()
export class Workspaces {
  /** Bytes, by `keysOf`. */
  private readonly recorded: Cache<number>;

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    caches: Caches,
  ) {
    this.recorded = caches.create('workspaces', async (key) => {
      const [tenantId, user] = JSON.parse(key) as [string, string?];
      const { _sum: sum } = await database.inTenant(tenantId, (tx) =>
        tx.workspace.aggregate({ where: user === undefined ? {} : { user }, _sum: { bytes: true } }),
      );
      return Number(sum.bytes ?? 0);
    });
  }

  /** Rejects with `workspace_full` if the work grows the workspace past its limit. Work that does not may always run. */
  async within<Result>(
    { tenant, user }: WorkspaceOwner,
    sandbox: Sandbox,
    work: (visit: WorkspaceVisit) => Promise<Result>,
  ): Promise<Result> {
    const { channel } = sandbox;
    const { workspaceBytes = this.config.maxWorkspaceBytes, diskBytes = this.config.maxDiskBytes } =
      tenant.limits;
    const [own = 0, all = 0] = await Promise.all(
      keysOf(tenant.id, user ?? '').map((key) => this.recorded.get(key)),
    );
    const limit = Math.max(0, Math.min(workspaceBytes, diskBytes - (all - own)));
    const visit = new WorkspaceVisit(
      sandbox,
      limit,
      await channel.request('workspace.begin', { limit }, bytesSchema),
    );
    const ceiling = Math.max(limit, visit.bytes);
    const watch = async (): Promise<void> => {
      visit.bytes = await channel.request('workspace.usage', { limit }, bytesSchema);
      if (visit.bytes > ceiling) await sandbox.destroy(visit.full());
      else timer.refresh();
    };
    const timer = setTimeout(() => void watch().catch(() => undefined), WATCH_MS);
    try {
      const result = await work(visit);
      Object.assign(visit, await channel.request('workspace.end', { limit }, endSchema));
      if (visit.bytes > ceiling) throw visit.full();
      return result;
    } finally {
      clearTimeout(timer);
      if (visit.bytes !== own) await this.record(tenant.id, user ?? '', visit.bytes);
    }
  }

  private async record(tenantId: string, user: string, bytes: number): Promise<void> {
    try {
      await this.database.inTenant(tenantId, (tx) =>
        tx.workspace.upsert({
          where: { tenantId_user: { tenantId, user } },
          create: { tenantId, user, bytes },
          update: { bytes },
        }),
      );
      for (const key of keysOf(tenantId, user)) this.recorded.invalidate(key);
    } catch (err) {
      log.warn({ err, tenantId }, 'workspace size not recorded');
    }
  }
}
