import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#platform/config';
import { Database, Prisma, type Transaction } from '#platform/database';
import { Caches, type Cache } from '#platform/redis';
import { Lifecycle } from '#platform/process';
import { log } from '#platform/telemetry';
import { Heartbeat, LIVE_WORKER_IDS } from '#platform/service';
import { Tenants } from '#security/identity';
import type { PurgeScope, WorkspaceOwner } from '../drivers/driver.js';
import { defaultLimits, Launcher } from '../launcher.js';
import type { Sandbox } from '../sandbox.js';
import type { Reading } from './meter.js';

const RECOUNTS_IN_A_ROUND = 20;

const toKey = ({ user, privateWorkspace }: WorkspaceOwner): { user: string; folder: string } => ({
  user: user ?? '',
  folder: privateWorkspace ?? '',
});

/** Also locks the row, so that `removeUnmounted` either sees this transaction's mount or goes first. */
async function upsertWorkspace(tx: Transaction, owner: WorkspaceOwner): Promise<void> {
  const { user, folder } = toKey(owner);
  await tx.$executeRaw`
    INSERT INTO workspaces (tenant_id, end_user, folder, bytes) VALUES (${owner.tenantId}::uuid, ${user}, ${folder}, 0)
    ON CONFLICT (tenant_id, end_user, folder) DO UPDATE SET bytes = workspaces.bytes`;
}

interface Mount extends WorkspaceOwner {
  id: string;
  /** As last recorded. */
  unlinkedBytes?: number;
}

export interface RecordedSizes {
  /** The files in the workspace. */
  own: number;
  /** Its unlinked files that other sandboxes hold. */
  heldElsewhere: number;
  /** The tenant's other workspaces. */
  others: number;
}

/** The recorded size of each workspace. It is measured again whenever a sandbox ends without a last reading. */
@Injectable()
export class WorkspaceSizes implements OnModuleInit {
  /** By the JSON of a tenant's id and, for one workspace, its key. */
  private readonly recorded: Cache<{ linked: number; unlinked: number }>;
  private readonly mounts = new WeakMap<Sandbox, Mount>();
  /** The ids of this worker's mounts whose sandbox runs, or is being measured. */
  private readonly open = new Set<string>();
  private readonly closing = new Map<Promise<void>, WorkspaceOwner>();

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly heartbeat: Heartbeat,
    private readonly launcher: Launcher,
    private readonly tenants: Tenants,
    private readonly lifecycle: Lifecycle,
    caches: Caches,
  ) {
    this.recorded = caches.create('workspaces', async (key) => {
      const [tenantId, where = {}] = JSON.parse(key) as [string, ReturnType<typeof toKey>?];
      return database.inTenant(tenantId, async (tx) => {
        const { _sum: files } = await tx.workspace.aggregate({ where, _sum: { bytes: true } });
        const { _sum: held } = await tx.workspaceMount.aggregate({ where, _sum: { unlinkedBytes: true } });
        return { linked: Number(files.bytes ?? 0), unlinked: Number(held.unlinkedBytes ?? 0) };
      });
    });
  }

  onModuleInit(): void {
    const { workerLanes, leaseMs } = this.config;
    if (workerLanes.includes('sandbox'))
      this.lifecycle.every(leaseMs / 2, 'measure abandoned workspaces', () => this.recountAbandoned());
  }

  async get(sandbox: Sandbox): Promise<RecordedSizes> {
    const owner = this.getMount(sandbox);
    const { tenantId, unlinkedBytes = 0 } = owner;
    const [own, all] = await Promise.all([
      this.recorded.get(JSON.stringify([tenantId, toKey(owner)])),
      this.recorded.get(JSON.stringify([tenantId])),
    ]);
    return {
      own: own.linked,
      heldElsewhere: Math.max(0, own.unlinked - unlinkedBytes),
      others: Math.max(0, all.linked + all.unlinked - own.linked - own.unlinked),
    };
  }

  /** Writes only if the reading differs from `own`, the size that was last read. */
  async recordIfChanged(sandbox: Sandbox, reading: Reading, own: number): Promise<void> {
    const mount = this.getMount(sandbox);
    const { bytes, unlinkedBytes, isTooDeep } = reading;
    if (isTooDeep || bytes - unlinkedBytes !== own || unlinkedBytes !== (mount.unlinkedBytes ?? 0))
      await this.record(mount, reading);
  }

  /** Call before a driver makes the workspace's folder or volume, so that none is without a row. */
  register(owner: WorkspaceOwner): Promise<void> {
    return this.database.inTenant(owner.tenantId, (tx) => upsertWorkspace(tx, owner));
  }

  /** Call before each use of a sandbox. Also waits for measurements of the tenant's workspaces that are under way. */
  async track(owner: WorkspaceOwner, sandbox: Sandbox): Promise<void> {
    await this.whenClosed(owner.tenantId);
    if (this.mounts.has(sandbox)) return;
    const mount = { ...owner, id: randomUUID() };
    const key = { tenantId: owner.tenantId, ...toKey(owner) };
    this.open.add(mount.id);
    try {
      await this.database.inTenant(owner.tenantId, async (tx) => {
        await upsertWorkspace(tx, owner);
        await tx.workspaceMount.createMany({
          data: { ...key, id: mount.id, workerId: this.heartbeat.workerId },
        });
      });
      sandbox.channel.closed.throwIfAborted();
    } catch (error) {
      this.open.delete(mount.id);
      throw error;
    }
    this.mounts.set(sandbox, mount);
    sandbox.channel.closed.addEventListener('abort', () => void this.close(mount, sandbox));
  }

  /** Call before a purge, or a measurement would recreate the workspace. `user` null means the whole tenant. */
  async forget({ tenantId, user }: WorkspaceOwner): Promise<void> {
    await this.database.inTenant(tenantId, (tx) =>
      tx.workspaceMount.deleteMany({ where: { user: user ?? Prisma.skip } }),
    );
    await this.whenClosed(tenantId);
  }

  /** Call after a purge. A workspace that was mounted since `forget` is a new one, and keeps its row. */
  async removeUnmounted({ tenantId, user }: PurgeScope): Promise<void> {
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.$executeRaw`SELECT FROM workspaces WHERE end_user = coalesce(${user}, end_user) FOR UPDATE`;
      await tx.workspace.deleteMany({ where: { user: user ?? Prisma.skip, mounts: { none: {} } } });
    });
    this.invalidate({ tenantId, user });
  }

  private getMount(sandbox: Sandbox): Mount {
    const mount = this.mounts.get(sandbox);
    if (!mount) throw new Error('The sandbox is not tracked.');
    return mount;
  }

  /** A workspace that is too deep to walk counts as full. */
  private async record(mount: Mount, { bytes, unlinkedBytes, isTooDeep }: Reading): Promise<void> {
    const { id, tenantId } = mount;
    const { workspaceBytes = this.config.maxWorkspaceBytes } = (await this.tenants.get(tenantId)).limits;
    const linked = Math.max(bytes - unlinkedBytes, isTooDeep ? workspaceBytes : 0);
    await this.database.inTenant(tenantId, async (tx) => {
      await tx.workspace.updateMany({ where: toKey(mount), data: { bytes: linked } });
      if (unlinkedBytes !== (mount.unlinkedBytes ?? 0))
        await tx.workspaceMount.updateMany({ where: { id }, data: { unlinkedBytes } });
    });
    mount.unlinkedBytes = unlinkedBytes;
    this.invalidate(mount);
  }

  private invalidate(owner: WorkspaceOwner): void {
    const { tenantId } = owner;
    for (const key of [[tenantId, toKey(owner)], [tenantId]]) this.recorded.invalidate(JSON.stringify(key));
  }

  private async whenClosed(tenantId: string): Promise<void> {
    for (const [closed, owner] of [...this.closing]) if (owner.tenantId === tenantId) await closed;
  }

  /** On failure the row stays for `recountAbandoned`. */
  private close(mount: Mount, sandbox?: Sandbox): Promise<void> {
    const { id, tenantId } = mount;
    const settle = async (): Promise<void> => {
      await sandbox?.destroy();
      if (!sandbox?.meter?.isSettled) await this.recount(mount);
      else if (sandbox.meter.finalReading) await this.record(mount, sandbox.meter.finalReading);
      await this.database.inTenant(tenantId, (tx) => tx.workspaceMount.deleteMany({ where: { id } }));
      this.invalidate(mount);
    };
    const closed: Promise<void> = settle()
      .catch((err: unknown) => {
        if (!this.lifecycle.stopping.aborted) log.warn({ err, tenantId }, 'workspace not measured');
      })
      .finally(() => {
        this.closing.delete(closed);
        this.open.delete(id);
      });
    this.closing.set(closed, mount);
    return closed;
  }

  /** In a new sandbox, which runs nothing but its meter. */
  private async recount(mount: Mount): Promise<void> {
    const { id, tenantId, user, privateWorkspace } = mount;
    this.lifecycle.stopping.throwIfAborted();
    if (!(await this.database.inTenant(tenantId, (tx) => tx.workspaceMount.count({ where: { id } })))) return;
    const sandbox = await this.launcher.launch({
      owner: { tenantId, user, privateWorkspace },
      workspace: 'mounted',
      limits: defaultLimits(this.config),
      signal: this.lifecycle.stopping,
    });
    try {
      const reading = await sandbox.meter?.endUse();
      if (reading) await this.record(mount, reading);
    } finally {
      // Not awaited: the tenant's next calls wait for this method.
      void sandbox.destroy();
    }
  }

  /** Takes over the mounts of lost workers, and retries this worker's failed measurements. */
  private async recountAbandoned(): Promise<void> {
    await this.launcher.driverChecked;
    if (this.launcher.unavailable) return;
    const { rows } = await this.database.allTenants.pool.query<Mount>(
      `UPDATE workspace_mounts SET worker_id = $1 WHERE id = ANY (ARRAY(
         SELECT id FROM workspace_mounts
         WHERE id <> ALL ($2) AND (worker_id = $1 OR worker_id NOT IN (${LIVE_WORKER_IDS}))
         ORDER BY random() LIMIT $3 FOR UPDATE SKIP LOCKED))
       RETURNING id, tenant_id AS "tenantId", nullif(end_user, '') AS "user", folder AS "privateWorkspace"`,
      [this.heartbeat.workerId, [...this.open], RECOUNTS_IN_A_ROUND],
    );
    for (const mount of rows) if (!this.open.has(mount.id)) await this.close(mount);
  }
}
