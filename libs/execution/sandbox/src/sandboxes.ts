import { Injectable } from '@nestjs/common';
import { Config } from '#platform/config';
import type { Tenant } from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import { WorkspaceSizes } from './disk/workspace-sizes.js';
import type { LaunchSpec, WorkspaceOwner, SandboxLimits } from './drivers/driver.js';
import { defaultLimits, Launcher } from './launcher.js';
import { Output } from './output.js';
import type { Sandbox } from './sandbox.js';
import { WarmPool } from './warm-pool.js';
import type { NetworkAccess } from './network/network-access.js';

export interface SandboxSpec {
  tenant: Pick<Tenant, 'id' | 'limits'>;
  user: string | null;
  /**
   * Such as a skill version's digest. The sandbox then stays warm for the next use by the same
   * tenant and user with the same spec. With no key, the sandbox is destroyed after a single use.
   */
  reuseKey?: string;
  /** `mounted` makes /data the workspace of the user, or of the tenant. Run such work in `Workspaces.within`. */
  workspace?: LaunchSpec['workspace'];
  privateWorkspace?: WorkspaceOwner['privateWorkspace'];
  limits?: Partial<SandboxLimits>;
  /** With Chromium. Await `prepareBrowser` first. */
  browser?: boolean;
  /** Runs once in each new sandbox, before its first use: the place to put files in. */
  setUp?: (sandbox: Sandbox) => Promise<void>;
}

/** The resources of a single use of a sandbox, detached when the use ends. */
export interface SandboxUse {
  /** An abort stops the sandbox (see `Sandbox.abortUse`). */
  signal: AbortSignal;
  /** Collects what programs print. If absent, output is dropped. */
  output?: Output;
  /** From `NetworkAccessFactory.open`. If absent, the sandbox has no network. */
  network?: NetworkAccess;
}

/** Lends sandboxes, each to one user at a time. Code that runs for a call goes through `SandboxCallRunner`. */
@Injectable()
export class Sandboxes {
  private readonly warm: WarmPool;

  constructor(
    private readonly config: Config,
    private readonly launcher: Launcher,
    private readonly sizes: WorkspaceSizes,
    lifecycle: Lifecycle,
  ) {
    this.warm = new WarmPool(config.workerWarmSandboxes, config.sandboxIdleMs);
    lifecycle.onStop('resources', async () => {
      await this.warm.empty();
      await launcher.destroy(() => true);
    });
  }

  /** Resolves once this worker knows whether it has a sandbox. */
  get driverChecked(): Promise<void> {
    return this.launcher.driverChecked;
  }

  /** For `Runtime.unavailable`. While there is a reason, `use` rejects with `sandbox_unavailable`. */
  unavailable(): string | undefined {
    return this.launcher.unavailable;
  }

  browserUnavailable(): string | undefined {
    return this.launcher.browserUnavailable();
  }

  /** Gives the path of Chromium in a browser's sandbox. The first time, that may mean building an image. */
  prepareBrowser(): Promise<string> {
    return this.launcher.prepareBrowser();
  }

  /** Await all that you ask of the sandbox within `work`. After an abort this settles only once nothing runs. */
  async use<Result>(
    spec: SandboxSpec,
    use: SandboxUse,
    work: (sandbox: Sandbox) => Promise<Result>,
  ): Promise<Result> {
    const { tenant, reuseKey } = spec;
    const launch = this.toLaunch(spec);
    const key = JSON.stringify([launch, reuseKey]);
    use.signal.throwIfAborted();
    const warm = this.warm.take(key);
    const sandbox = warm ?? (await this.launch({ ...launch, signal: use.signal }));
    const state = { isReusable: false };
    try {
      return await this.attach(sandbox, use, async () => {
        if (!warm) await spec.setUp?.(sandbox);
        state.isReusable = reuseKey !== undefined;
        return work(sandbox);
      });
    } finally {
      if (state.isReusable && this.freezeIfKept(sandbox))
        this.warm.put(key, tenant.id, sandbox, tenant.limits.warmSandboxes ?? this.config.warmSandboxes);
      else await sandbox.destroy();
    }
  }

  /** Starts the sandbox of an instance. The caller keeps it, and passes it to `resume` for each use. */
  async startInstance(spec: SandboxSpec, signal?: AbortSignal): Promise<Sandbox> {
    const sandbox = await this.launch({ ...this.toLaunch(spec), signal });
    try {
      await spec.setUp?.(sandbox);
    } catch (error) {
      await sandbox.destroy();
      throw error;
    }
    sandbox.isInstance = true;
    sandbox.keepsConnections = true;
    return sandbox;
  }

  /** Like `use`, in the sandbox of an instance. */
  async resume<Result>(sandbox: Sandbox, use: SandboxUse, work: () => Promise<Result>): Promise<Result> {
    try {
      return await this.attach(sandbox, use, work);
    } finally {
      if (!this.freezeIfKept(sandbox)) await sandbox.destroy();
    }
  }

  private async launch(launch: Omit<LaunchSpec, 'id' | 'bootSource'>): Promise<Sandbox> {
    if (launch.workspace && !this.launcher.unavailable) await this.sizes.register(launch.owner);
    return this.launcher.launch(launch);
  }

  private toLaunch({
    tenant,
    user,
    privateWorkspace,
    workspace,
    browser,
    limits,
  }: SandboxSpec): Omit<LaunchSpec, 'id' | 'bootSource'> {
    const owner = { tenantId: tenant.id, user, privateWorkspace };
    return { owner, workspace, limits: { ...defaultLimits(this.config), ...limits }, browser };
  }

  private async attach<Result>(
    sandbox: Sandbox,
    use: SandboxUse,
    work: () => Promise<Result>,
  ): Promise<Result> {
    const { signal, network, output = new Output(this.config.sandboxOutputBytes) } = use;
    const stop = (): void => sandbox.abortUse(signal.reason);
    signal.throwIfAborted();
    signal.addEventListener('abort', stop);
    sandbox.attachUse({ output, network });
    try {
      return await work();
    } finally {
      signal.removeEventListener('abort', stop);
      sandbox.detachUse();
    }
  }

  /** Freezes a sandbox between uses. Returns false if the sandbox cannot be kept. */
  private freezeIfKept(sandbox: Sandbox): boolean {
    if (!sandbox.mayBeKept || sandbox.closed.aborted) return false;
    // Not awaited: the guest takes requests in order, so this comes before any next use.
    sandbox.channel.requestVoid('suspend').catch(() => sandbox.destroy());
    return true;
  }
}
