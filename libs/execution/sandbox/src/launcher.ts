import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#platform/config';
import { errorMessage, PLATFORM_TENANT, Problem } from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import { log } from '#platform/telemetry';
import { Heartbeat, WorkerRegistry } from '#platform/service';
import { chooseDriver, rememberDriver } from './drivers/choice.js';
import { LaunchRefused, type Driver, type Launch, type Owner, type SandboxLimits } from './drivers/driver.js';
import { GuestProgram } from './guest.js';
import { InstallId } from './install-id.js';
import type { Sandbox } from './sandbox.js';
import { CertificateAuthority } from './web/certificate-authority.js';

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
  private readonly firstTry = Promise.withResolvers<undefined>();
  /** Resolves once the first attempt to get the driver working is over, which may include building an image. */
  readonly settled = this.firstTry.promise;
  /** Set even if the driver cannot start a sandbox, so that its orphans can be removed. */
  private selectedDriver?: Driver;
  /** Set once the driver has started a sandbox. */
  private verified?: { driver: Driver; guest: GuestProgram };
  private needsPrepare = true;
  private preparingBrowser?: Promise<string>;
  private readonly live = new Map<string, { owner: Owner; starting: Promise<Sandbox> }>();

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly installation: InstallId,
    private readonly heartbeat: Heartbeat,
    private readonly registry: WorkerRegistry,
    private readonly authority: CertificateAuthority,
  ) {}

  onModuleInit(): void {
    const { workerLanes, leaseMs } = this.config;
    if (!workerLanes.includes('sandbox')) {
      this.unavailable = 'This worker does not serve the sandbox lane.';
      this.firstTry.resolve(undefined);
      return;
    }
    this.lifecycle.every(leaseMs, 'tend sandboxes', async () => {
      if (this.needsPrepare) await this.prepare();
      this.firstTry.resolve(undefined);
      // Orphans may be why no sandbox starts, as when they fill a quota.
      if (this.unavailable) await this.reap().catch(() => undefined);
      else await this.reap();
    });
  }

  async driver(): Promise<Driver> {
    return (await this.whenVerified()).driver;
  }

  browserUnavailable(): string | undefined {
    return this.unavailable ?? this.verified?.driver.browserUnavailable?.();
  }

  /** Checks each time, since an image may be pruned. Calls that arrive during a build share the build. */
  async prepareBrowser(): Promise<string> {
    const driver = await this.driver();
    try {
      return await (this.preparingBrowser ??= driver.prepareBrowser(this.lifecycle.stopping));
    } catch (error) {
      throw new Problem('sandbox_unavailable', errorMessage(error));
    } finally {
      this.preparingBrowser = undefined;
    }
  }

  async launch(launch: Omit<Launch, 'id' | 'boot'>): Promise<Sandbox> {
    const { driver, guest } = await this.whenVerified();
    try {
      return await this.start(driver, guest, launch);
    } catch (error) {
      this.needsPrepare ||= !(error instanceof LaunchRefused);
      throw new Problem('sandbox_unavailable', `A sandbox could not be started. ${errorMessage(error)}`);
    }
  }

  /** Destroys this worker's matching sandboxes, including busy sandboxes. */
  async destroy(matches: (owner: Owner) => boolean): Promise<void> {
    const doomed = [...this.live.values()].filter(({ owner }) => matches(owner));
    await Promise.allSettled(doomed.map(async ({ starting }) => (await starting).destroy()));
  }

  private async whenVerified(): Promise<{ driver: Driver; guest: GuestProgram }> {
    await this.settled;
    if (this.verified && !this.unavailable) return this.verified;
    throw new Problem('sandbox_unavailable', this.unavailable ?? 'The worker is stopping.');
  }

  private start(driver: Driver, guest: GuestProgram, launch: Omit<Launch, 'id' | 'boot'>): Promise<Sandbox> {
    const id = randomUUID();
    const starting = guest.start(driver, { ...launch, id });
    const forget = (): void => void this.live.delete(id);
    this.live.set(id, { owner: launch.owner, starting });
    starting.then(({ channel }) => channel.closed.addEventListener('abort', forget), forget);
    return starting;
  }

  /** Proves the driver by starting a sandbox, since much can be wrong that only then shows. */
  private async prepare(): Promise<void> {
    const { config, heartbeat, installation, lifecycle } = this;
    try {
      const driver =
        this.verified?.driver ?? (await chooseDriver(config, await installation.id(), heartbeat.workerId));
      this.selectedDriver = driver;
      await driver.prepare(lifecycle.stopping);
      const guest = new GuestProgram(await this.authority.pem());
      const owner = { tenantId: PLATFORM_TENANT, user: null };
      const launch = { owner, limits: defaultLimits(config), signal: lifecycle.stopping };
      await (await this.start(driver, guest, launch)).destroy();
      await rememberDriver(config, driver);
      heartbeat.sandbox = driver.description ?? driver.name;
      if (!this.verified || this.unavailable) log.info({ driver: driver.name }, 'sandbox ready');
      [this.verified, this.unavailable, this.needsPrepare] = [{ driver, guest }, undefined, false];
    } catch (error) {
      if (lifecycle.stopping.aborted) return;
      const reason = `No sandbox is available. ${errorMessage(error)}`;
      if (reason !== this.unavailable) log.warn({ reason }, 'sandbox unavailable');
      this.unavailable = reason;
    }
  }

  private async reap(): Promise<void> {
    const existing = await this.selectedDriver?.listSandboxes().catch((error: unknown) => {
      this.needsPrepare = true;
      throw error;
    });
    if (!existing?.length) return;
    const workers = await this.registry.liveIds();
    const orphans = existing.filter(({ id, workerId }) =>
      workerId === this.heartbeat.workerId ? !this.live.has(id) : !workers.has(workerId),
    );
    await Promise.all(orphans.map((orphan) => orphan.remove()));
  }
}
