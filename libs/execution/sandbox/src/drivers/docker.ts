import { PassThrough, type Duplex } from 'node:stream';
import type Docker from 'dockerode';
import type { Config } from '#platform/config';
import { log } from '#platform/telemetry';
import { ORIGINAL_WORKSPACE, SANDBOX_FILES_DIR, WORKSPACE } from '../paths.js';
import {
  IMAGE_CHROMIUM,
  SANDBOX_UID,
  workspaceTag,
  type Driver,
  type GuestProcess,
  type LaunchSpec,
  type PurgeScope,
  type WorkspaceOwner,
  type PipedProcess,
} from './driver.js';
import {
  assertEngineAnswers,
  buildConfinement,
  describeMissingLimits,
  buildTmpfsMounts,
  labelFilter,
  readEngineFeatures,
  removeContainer,
  ignoreStatuses,
  type EngineFeatures,
} from './docker-engine.js';
import { LABELS, ownerLabels, purgeLabels, type Labels } from './labels.js';
import { buildIfMissing, listImageVolumes, pullIfMissing } from './images.js';

/** Sandboxes are containers and workspaces are named volumes, so the worker may itself be a container. */
export class DockerDriver implements Driver {
  readonly name = 'docker';
  private image = '';
  private browserImage = '';
  private engineFeatures: EngineFeatures = { name: 'Docker', isPodman: false, missingLimits: [] };

  constructor(
    private readonly docker: Docker,
    private readonly config: Config,
    private readonly deploymentId: string,
    private readonly workerId: string,
  ) {}

  async prepare(signal: AbortSignal): Promise<void> {
    const { sandboxImage, buildNetwork } = this.config;
    await assertEngineAnswers(this.docker);
    this.engineFeatures = await readEngineFeatures(this.docker);
    const warning = describeMissingLimits(this.engineFeatures);
    if (warning) log.warn(warning);
    if (sandboxImage) await pullIfMissing(this.docker, sandboxImage, signal);
    this.image = sandboxImage ?? (await buildIfMissing(this.docker, 'sandbox', buildNetwork, signal));
  }

  async prepareBrowser(signal: AbortSignal): Promise<string> {
    const { browserImage, buildNetwork, chromium } = this.config;
    if (browserImage) await pullIfMissing(this.docker, browserImage, signal);
    this.browserImage = browserImage ?? (await buildIfMissing(this.docker, 'browser', buildNetwork, signal));
    return (browserImage && chromium) ?? IMAGE_CHROMIUM;
  }

  async launch({ id, owner, workspace, limits, browser, bootSource }: LaunchSpec): Promise<GuestProcess> {
    const labels = {
      ...ownerLabels(this.deploymentId, owner),
      [LABELS.sandbox]: id,
      [LABELS.worker]: this.workerId,
    };
    const volume = this.workspaceMount(owner);
    if (workspace && this.config.sandboxImage) await this.chownVolume(volume, labels);
    const mounts = { mounted: volume, copy: { ...volume, Target: ORIGINAL_WORKSPACE, ReadOnly: true } };
    const mount = workspace && mounts[workspace];
    const image = browser ? this.browserImage : this.image;
    const scratchFolders = [
      '/tmp',
      SANDBOX_FILES_DIR,
      WORKSPACE,
      ...(await listImageVolumes(this.docker, image)),
    ].filter((folder) => folder !== mount?.Target);
    const container = await this.docker.createContainer({
      name: `skillyard-sandbox-${id}`,
      Image: image,
      Entrypoint: ['python3', '-c', bootSource],
      // The meter needs a user of its own, and some engines let a process change user only in a container that
      // starts as root. The guest leaves root before it reads any input.
      User: `${workspace === 'mounted' ? 0 : SANDBOX_UID}:${SANDBOX_UID}`,
      WorkingDir: '/',
      Hostname: 'sandbox',
      Labels: labels,
      Healthcheck: { Test: ['NONE'] },
      // The guest ends when its input does, so a killed worker's containers remove themselves.
      OpenStdin: true,
      StdinOnce: true,
      HostConfig: {
        ...buildConfinement(this.engineFeatures, limits, this.config.sandboxRuntime),
        CapAdd: workspace === 'mounted' ? ['SETUID'] : [],
        AutoRemove: true,
        Init: false,
        LogConfig: { Type: 'none', Config: {} },
        Tmpfs: buildTmpfsMounts(this.engineFeatures, scratchFolders, limits.memoryBytes),
        Mounts: mount ? [mount] : [],
      },
    });
    try {
      const streams = this.demultiplex(await this.attach(container));
      await container.start();
      return {
        ...streams,
        rlimits: {},
        kill: () => removeContainer(container).finally(() => streams.stdin.destroy()),
        startMeter: (source) => this.startMeter(container, source),
      };
    } catch (error) {
      await removeContainer(container);
      throw error;
    }
  }

  async listSandboxes(): ReturnType<Driver['listSandboxes']> {
    const label = [`${LABELS.install}=${this.deploymentId}`, LABELS.sandbox];
    const containers = await this.docker.listContainers({ all: true, filters: { label } });
    return containers.map(({ Id, Labels }) => ({
      id: Labels[LABELS.sandbox] ?? '',
      workerId: Labels[LABELS.worker] ?? '',
      remove: () => removeContainer(this.docker.getContainer(Id)),
    }));
  }

  async purge(scope: PurgeScope): Promise<void> {
    await removeContainersAndVolumes(this.docker, this.deploymentId, scope);
  }

  /** The meter runs in the sandbox's container as another user, and ends with the container. */
  private async startMeter(container: Docker.Container, source: string): Promise<PipedProcess> {
    const exec = await container.exec({
      Cmd: ['python3', '-I', '-S', '-c', source, WORKSPACE, '/proc'],
      User: `0:${SANDBOX_UID}`,
      AttachStdin: true,
      AttachStdout: true,
      AttachStderr: true,
    });
    const streams = this.demultiplex(await exec.start({ hijack: true, stdin: true }));
    return { ...streams, kill: () => Promise.resolve(void streams.stdin.destroy()) };
  }

  private demultiplex(stdin: Duplex): Omit<PipedProcess, 'kill'> {
    const ended = new Promise((resolve) =>
      stdin.on('end', resolve).on('close', resolve).on('error', resolve),
    );
    const [stdout, stderr] = [new PassThrough(), new PassThrough()];
    this.docker.modem.demuxStream(stdin, stdout, stderr);
    return { stdin, stdout, stderr, ended };
  }

  private workspaceMount(owner: WorkspaceOwner): Docker.MountSettings {
    return {
      Type: 'volume',
      Source: `skillyard-${this.deploymentId.slice(0, 8)}-${owner.tenantId}-${workspaceTag(owner)}`,
      Target: WORKSPACE,
      VolumeOptions: {
        NoCopy: false,
        Labels: ownerLabels(this.deploymentId, owner),
        DriverConfig: { Name: 'local', Options: {} },
      },
    };
  }

  /** A custom image has no /data from which a new volume could take its owner. */
  private async chownVolume(volume: Docker.MountSettings, labels: Labels): Promise<void> {
    const container = await this.docker.createContainer({
      Image: this.image,
      Entrypoint: ['chown', `${SANDBOX_UID}:${SANDBOX_UID}`, WORKSPACE],
      User: '0',
      Labels: labels,
      HostConfig: { NetworkMode: 'none', CapDrop: ['ALL'], CapAdd: ['CHOWN'], Mounts: [volume] },
    });
    try {
      await container.start();
      const { StatusCode } = (await container.wait()) as { StatusCode: number };
      if (StatusCode !== 0)
        throw new Error(`The image's chown of ${WORKSPACE} ended with code ${StatusCode}.`);
    } finally {
      await removeContainer(container);
    }
  }

  /** dockerode's own `attach` sends its options as a body, which can end up in the container's input. */
  private attach({ id }: Docker.Container): Promise<Duplex> {
    const request = {
      path: `/containers/${id}/attach?`,
      method: 'POST',
      options: { stream: true, stdin: true, stdout: true, stderr: true },
      file: Buffer.alloc(0),
      hijack: true,
      isStream: true,
      statusCodes: { 200: true, 404: 'no such container', 500: 'server error' },
    };
    return new Promise((resolve, reject) => {
      this.docker.modem.dial(request, (error, stream) => (error ? reject(error) : resolve(stream as Duplex)));
    });
  }
}

/** Removes the containers and volumes that this install made for a user, or for a tenant and all its users. */
export async function removeContainersAndVolumes(
  docker: Docker,
  deploymentId: string,
  scope: PurgeScope,
): Promise<void> {
  const filters = labelFilter(purgeLabels(deploymentId, scope));
  const containers = await docker.listContainers({ all: true, filters });
  await Promise.all(containers.map(({ Id }) => removeContainer(docker.getContainer(Id))));
  const { Volumes } = await docker.listVolumes({ filters });
  for (const { Name } of Volumes) await docker.getVolume(Name).remove().catch(ignoreStatuses(404));
}
