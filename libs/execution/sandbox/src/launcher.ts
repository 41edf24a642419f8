import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#platform/config';
import { errorMessage, PLATFORM_TENANT, Problem } from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import { log } from '#platform/telemetry';
import { Heartbeat, WorkerRegistry } from '#platform/service';
import { checkDriverSettings, chooseDriver, rememberDriver } from './drivers/choose-driver.js';
import {
  TransientLaunchError,
  type Driver,
  type LaunchSpec,
  type WorkspaceOwner,
  type SandboxLimits,
} from './drivers/driver.js';
import { GuestBootstrap } from './guest-bootstrap.js';
import { DeploymentId } from './deployment-id.js';
import type { Sandbox } from './sandbox.js';
import { CertificateAuthority } from './network/certificate-authority.js';

export function defaultLimits(config: Config): SandboxLimits {
  return {
    memoryBytes: config.sandboxMemoryBytes,
    cpus: config.sandboxCpus,
    processes: config.sandboxProcesses,
    fileBytes: config.maxFileBytes,
  };
}

/** Prepares a driver, starts sandboxes with it, and removes orphaned sandboxes. */
@Injectable()
export class Launcher implements OnModuleInit {
  /** Why no sandbox can start here. */
  unavailable?: string;
  private readonly firstAttempt = Promise.withResolvers<undefined>();
  /** Resolves once the first attempt to get the driver working is over, which may include building an image. */
  readonly driverChecked = this.firstAttempt.promise;
  /** Set even if the driver cannot start a sandbox, so that its orphans can be removed. */
  private selectedDriver?: Driver;
  /** Set once the driver has started a sandbox. */
  private verifiedSetup?: { driver: Driver; guestBootstrap: GuestBootstrap };
  private needsPrepare = true;
  private browserPreparation?: Promise<string>;
  private readonly liveSandboxes = new Map<
    string,
    { owner: WorkspaceOwner; sandboxPromise: Promise<Sandbox> }
  >();

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly deploymentId: DeploymentId,
    private readonly heartbeat: Heartbeat,
    private readonly registry: WorkerRegistry,
    private readonly certificateAuthority: CertificateAuthority,
  ) {}

  onModuleInit(): void {
    const { workerLanes, leaseMs } = this.config;
    if (!workerLanes.includes('sandbox')) {
      this.unavailable = 'This worker does not serve the sandbox lane.';
      this.firstAttempt.resolve(undefined);
      return;
    }
    this.lifecycle.every(leaseMs, 'check sandboxes', async () => {
      if (this.needsPrepare) await this.prepare();
      this.firstAttempt.resolve(undefined);
      // Orphans may be why no sandbox starts, as when they fill a quota.
      if (this.unavailable) await this.reapOrphans().catch(() => undefined);
      else await this.reapOrphans();
    });
  }

  async getDriver(): Promise<Driver> {
    return (await this.whenVerified()).driver;
  }

  browserUnavailable(): string | undefined {
    return this.unavailable ?? this.verifiedSetup?.driver.browserUnavailable?.();
  }

  /** Checks each time, since an image may be pruned. Calls that arrive during a build share the build. */
  async prepareBrowser(): Promise<string> {
    const driver = await this.getDriver();
    try {
      return await (this.browserPreparation ??= driver.prepareBrowser(this.lifecycle.stopping));
    } catch (error) {
      throw new Problem('sandbox_unavailable', errorMessage(error));
    } finally {
      this.browserPreparation = undefined;
    }
  }

  async launch(launch: Omit<LaunchSpec, 'id' | 'bootSource'>): Promise<Sandbox> {
    const { driver, guestBootstrap } = await this.whenVerified();
    try {
      return await this.start(driver, guestBootstrap, launch);
    } catch (error) {
      this.needsPrepare ||= !(error instanceof TransientLaunchError);
      throw new Problem('sandbox_unavailable', `A sandbox could not be started. ${errorMessage(error)}`);
    }
  }

  /** Destroys this worker's matching sandboxes, including busy sandboxes. */
  async destroy(matches: (owner: WorkspaceOwner) => boolean): Promise<void> {
    const matchingSandboxes = [...this.liveSandboxes.values()].filter(({ owner }) => matches(owner));
    await Promise.allSettled(
      matchingSandboxes.map(async ({ sandboxPromise }) => (await sandboxPromise).destroy()),
    );
  }

  private async whenVerified(): Promise<{ driver: Driver; guestBootstrap: GuestBootstrap }> {
    await this.driverChecked;
    if (this.verifiedSetup && !this.unavailable) return this.verifiedSetup;
    throw new Problem('sandbox_unavailable', this.unavailable ?? 'The worker is stopping.');
  }

  private start(
    driver: Driver,
    guestBootstrap: GuestBootstrap,
    launch: Omit<LaunchSpec, 'id' | 'bootSource'>,
  ): Promise<Sandbox> {
    const id = randomUUID();
    const sandboxPromise = guestBootstrap.start(driver, { ...launch, id });
    const forget = (): void => void this.liveSandboxes.delete(id);
    this.liveSandboxes.set(id, { owner: launch.owner, sandboxPromise });
    sandboxPromise.then(({ channel }) => channel.closed.addEventListener('abort', forget), forget);
    return sandboxPromise;
  }

  /** Proves the driver by starting a sandbox, since much can be wrong that only then shows. */
  private async prepare(): Promise<void> {
    const { config, heartbeat, deploymentId, lifecycle } = this;
    try {
      const driver =
        this.verifiedSetup?.driver ??
        (await chooseDriver(config, await deploymentId.id(), heartbeat.workerId));
      if (driver.name !== this.selectedDriver?.name)
        for (const warning of checkDriverSettings(config, driver.name)) log.warn(warning);
      this.selectedDriver = driver;
      await driver.prepare(lifecycle.stopping);
      const guestBootstrap = new GuestBootstrap(await this.certificateAuthority.pem());
      const owner = { tenantId: PLATFORM_TENANT, user: null };
      const launch = { owner, limits: defaultLimits(config), signal: lifecycle.stopping };
      await (await this.start(driver, guestBootstrap, launch)).destroy();
      await rememberDriver(config, driver);
      heartbeat.sandbox = driver.description ?? driver.name;
      if (!this.verifiedSetup || this.unavailable) log.info({ driver: driver.name }, 'sandbox ready');
      [this.verifiedSetup, this.unavailable, this.needsPrepare] = [
        { driver, guestBootstrap },
        undefined,
        false,
      ];
    } catch (error) {
      if (lifecycle.stopping.aborted) return;
      const reason = `No sandbox is available. ${errorMessage(error)}`;
      if (reason !== this.unavailable) log.warn({ reason }, 'sandbox unavailable');
      this.unavailable = reason;
    }
  }

  private async reapOrphans(): Promise<void> {
    const listedSandboxes = await this.selectedDriver?.listSandboxes().catch((error: unknown) => {
      this.needsPrepare = true;
      throw error;
    });
    await this.selectedDriver?.removeUnusedStorage?.();
    if (!listedSandboxes?.length) return;
    const liveWorkerIds = await this.registry.liveIds();
    const orphans = listedSandboxes.filter(({ id, workerId }) =>
      workerId === this.heartbeat.workerId ? !this.liveSandboxes.has(id) : !liveWorkerIds.has(workerId),
    );
    await Promise.all(orphans.map((orphan) => orphan.remove()));
  }
}
