import { Injectable, type OnModuleInit } from '@nestjs/common';
import type Docker from 'dockerode';
import { Config } from '#platform/config';
import { errorMessage, Problem } from '#shared/contracts';
import { Lifecycle } from '#platform/process';
import { removeContainersAndVolumes } from '../drivers/docker.js';
import { SANDBOX_UID, userTag, type PurgeScope, type WorkspaceOwner } from '../drivers/driver.js';
import {
  assertEngineAnswers,
  buildConfinement,
  buildTmpfsMounts,
  labelFilter,
  openEngine,
  readEngineFeatures,
  ignoreStatuses,
} from '../drivers/docker-engine.js';
import { LABELS, ownerLabels } from '../drivers/labels.js';
import { hasImage, listImageVolumes, pullIfMissing } from '../drivers/images.js';
import { DeploymentId } from '../deployment-id.js';
import { defaultLimits } from '../launcher.js';
import { BrokerContainer, LOG_FILE_BYTES } from './container.js';

/** All that a caller chooses. Nothing else of a container's configuration comes from outside. */
export interface NewContainer {
  image: string;
  name?: string;
  command?: string[];
  env?: Record<string, string>;
}

const withTag = (image: string): string =>
  /[:@]/.test(image.slice(image.lastIndexOf('/') + 1)) ? image : `${image}:latest`;

export const mayHaveBrokerContainers = ({ brokerImages, sandbox }: Config): boolean =>
  brokerImages.length > 0 && sandbox !== 'kubernetes';

/** The containers that a tenant may manage: those labelled with its id, by `run` or by the operator. */
@Injectable()
export class BrokerContainers implements OnModuleInit {
  /** The reason why this worker cannot manage containers. */
  unavailable?: string;
  private enginePromise?: Promise<Docker>;

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly deploymentId: DeploymentId,
  ) {}

  onModuleInit(): void {
    if (!this.config.workerLanes.includes('sandbox')) return;
    this.lifecycle.every(this.config.leaseMs, 'look for an engine', () => this.lookForEngine());
  }

  /** For a user: the containers that the user started, and those that the operator labelled. */
  async list({ tenantId, user }: WorkspaceOwner): Promise<BrokerContainer[]> {
    const docker = await this.engine;
    const containers = await docker.listContainers({
      all: true,
      filters: labelFilter({ [LABELS.broker]: tenantId }),
    });
    return containers
      .filter(({ Labels }) => user === null || [undefined, userTag(user)].includes(Labels[LABELS.user]))
      .map((info) => new BrokerContainer(docker, info));
  }

  /** Picks from the owner's list, so the caller's text never reaches the engine. */
  async find(owner: WorkspaceOwner, nameOrId: string): Promise<BrokerContainer> {
    const [match, secondMatch] = (await this.list(owner)).filter(
      ({ summary }) =>
        summary.name === nameOrId || summary.id === nameOrId.replace(/^([\da-f]{12})[\da-f]+$/, '$1'),
    );
    if (!match)
      throw new Problem('not_found', `There is no container "${nameOrId}". The action ps lists them.`);
    if (secondMatch) throw new Problem('conflict', `Several containers are named "${nameOrId}". Give an id.`);
    return match;
  }

  async listImages(): Promise<{ image: string; pulled: boolean }[]> {
    const docker = await this.engine;
    return Promise.all(
      this.config.brokerImages.map(async (image) => ({ image, pulled: await hasImage(docker, image) })),
    );
  }

  async run(owner: WorkspaceOwner, request: NewContainer, signal: AbortSignal): Promise<BrokerContainer> {
    const { brokerImages } = this.config;
    const image = brokerImages.map(withTag).find((allowedImage) => allowedImage === withTag(request.image));
    if (!image) {
      const allowedImages = brokerImages.join(', ') || 'none';
      throw new Problem(
        'forbidden',
        `${request.image} is not among the images in SKILLYARD_BROKER_IMAGES (${allowedImages}).`,
      );
    }
    if ((await this.list(owner)).some(({ summary }) => summary.name === request.name)) {
      throw new Problem('conflict', `A container is already named "${String(request.name)}".`);
    }
    await pullIfMissing(await this.engine, image, signal);
    const { id } = await this.create(owner, await this.buildCreateOptions(owner, { ...request, image }));
    const container = await this.find(owner, id);
    try {
      signal.throwIfAborted();
      await container.start();
    } catch (error) {
      await container.remove();
      throw error;
    }
    return this.find(owner, id);
  }

  /** Removes the containers that `run` started, and leaves the operator's. */
  async purge(scope: PurgeScope): Promise<void> {
    await this.lookForEngine();
    if (!this.unavailable)
      await removeContainersAndVolumes(await this.engine, await this.deploymentId.id(), scope);
    else if (mayHaveBrokerContainers(this.config))
      throw new Problem(
        'sandbox_unavailable',
        `The broker's containers cannot be removed. ${this.unavailable}`,
      );
  }

  private get engine(): Promise<Docker> {
    return (this.enginePromise ??= openEngine());
  }

  private async lookForEngine(): Promise<void> {
    const explain = (error: unknown): string =>
      this.config.sandbox === 'kubernetes'
        ? 'The broker manages Docker containers, and a worker under Kubernetes has no Docker engine.'
        : errorMessage(error);
    this.unavailable = await this.engine.then(assertEngineAnswers).then(() => undefined, explain);
  }

  /** A tenant has a fixed set of names. The engine gives each out once, so the cap holds across workers. */
  private async create(
    { tenantId }: WorkspaceOwner,
    options: Docker.ContainerCreateOptions,
  ): Promise<Docker.Container> {
    const { brokerContainers } = this.config;
    const docker = await this.engine;
    const prefix = `skillyard-broker-${(await this.deploymentId.id()).slice(0, 8)}-${tenantId}`;
    for (let slot = 1; slot <= brokerContainers; slot++) {
      const container = await docker
        .createContainer({ ...options, name: `${prefix}-${slot}` })
        .catch(ignoreStatuses(409));
      if (container) return container;
    }
    throw new Problem(
      'conflict',
      `A tenant may have ${brokerContainers} containers, stopped ones included. Remove one with rm.`,
    );
  }

  private async buildCreateOptions(
    owner: WorkspaceOwner,
    { image, name, command, env = {} }: NewContainer,
  ): Promise<Docker.ContainerCreateOptions> {
    const limits = defaultLimits(this.config);
    const engineFeatures = await readEngineFeatures(await this.engine);
    const writableFolders = ['/tmp', ...(await listImageVolumes(await this.engine, image))];
    return {
      Image: image,
      Cmd: command,
      Env: Object.entries(env).map((entry) => entry.join('=')),
      User: `${SANDBOX_UID}:${SANDBOX_UID}`,
      Labels: {
        ...ownerLabels(await this.deploymentId.id(), owner),
        [LABELS.broker]: owner.tenantId,
        ...(name && { [LABELS.name]: name }),
      },
      HostConfig: {
        ...buildConfinement(engineFeatures, limits, this.config.sandboxRuntime),
        Tmpfs: buildTmpfsMounts(engineFeatures, writableFolders, limits.memoryBytes),
        Ulimits: [{ Name: 'fsize', Soft: limits.fileBytes, Hard: limits.fileBytes }],
        LogConfig: { Type: 'json-file', Config: { 'max-size': String(LOG_FILE_BYTES), 'max-file': '2' } },
      },
    };
  }
}
