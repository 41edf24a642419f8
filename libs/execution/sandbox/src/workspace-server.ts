import { posix } from 'node:path';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Blobs } from '#platform/storage';
import { Config } from '#platform/config';
import { Tenants } from '#security/identity';
import { Bus, WorkerRpc, type Topic } from '#platform/redis';
import { BrokerContainers } from './containers/broker-containers.js';
import { WorkspaceSizes } from './disk/workspace-sizes.js';
import { WORKSPACE_SANDBOX_SPEC, Workspaces } from './disk/workspaces.js';
import type { MeteredWorkspace } from './disk/metered-workspace.js';
import type { PurgeScope, WorkspaceOwner } from './drivers/driver.js';
import { purgeScopeSchema, DELETE_FILE, GET_FILE, PURGE_SANDBOXES, PUT_FILE } from './rpc-methods.js';
import type { SandboxFolder } from './files.js';
import { Launcher } from './launcher.js';
import { WORKSPACE } from './paths.js';
import { Sandboxes } from './sandboxes.js';

const PURGED: Topic<PurgeScope> = { name: 'sandboxes-purged', schema: purgeScopeSchema };

/** Moves files in and out of workspaces, and removes them, for processes that have no sandbox. */
@Injectable()
export class WorkspaceServer implements OnModuleInit {
  constructor(
    private readonly config: Config,
    private readonly rpc: WorkerRpc,
    private readonly bus: Bus,
    private readonly blobs: Blobs,
    private readonly tenants: Tenants,
    private readonly broker: BrokerContainers,
    private readonly launcher: Launcher,
    private readonly sandboxes: Sandboxes,
    private readonly workspaces: Workspaces,
    private readonly sizes: WorkspaceSizes,
  ) {}

  onModuleInit(): void {
    const { rpc, blobs, config } = this;
    if (!config.workerLanes.includes('sandbox')) return;
    rpc.serve(PUT_FILE, ({ path, blob, ...owner }, signal) =>
      this.inWorkspace(owner, signal, (_, workspace) =>
        workspace.write(path, blob.size, blobs.read(owner.tenantId, blob)),
      ).then(() => null),
    );
    rpc.serve(GET_FILE, ({ path, ...owner }, signal) =>
      this.inWorkspace(owner, signal, (folder) =>
        blobs.put(owner.tenantId, { name: posix.basename(path) }, folder.read(path, config.maxFileBytes)),
      ),
    );
    rpc.serve(DELETE_FILE, ({ path, ...owner }, signal) =>
      this.inWorkspace(owner, signal, (folder) => folder.remove(path)).then(() => null),
    );
    rpc.serve(PURGE_SANDBOXES, async (scope) => {
      await this.sizes.forget(scope);
      this.bus.publish(PURGED, scope);
      await this.destroySandboxes(scope);
      await this.broker.purge(scope);
      await (await this.launcher.getDriver()).purge(scope);
      await this.sizes.removeUnmounted(scope);
      return null;
    });
    this.bus.subscribe(PURGED, (scope) => void this.destroySandboxes(scope));
  }

  private destroySandboxes({ tenantId, user }: PurgeScope): Promise<void> {
    return this.launcher.destroy(
      (owner) => owner.tenantId === tenantId && (user === null || owner.user === user),
    );
  }

  private async inWorkspace<Result>(
    { tenantId, user }: WorkspaceOwner,
    signal: AbortSignal,
    work: (folder: SandboxFolder, workspace: MeteredWorkspace) => Promise<Result>,
  ): Promise<Result> {
    const spec = { ...WORKSPACE_SANDBOX_SPEC, tenant: await this.tenants.get(tenantId), user };
    return this.sandboxes.use(spec, { signal }, (sandbox) =>
      this.workspaces.within(spec, sandbox, (workspace) => work(sandbox.folder(WORKSPACE), workspace)),
    );
  }
}
