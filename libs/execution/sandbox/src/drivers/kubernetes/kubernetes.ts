import { randomUUID } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { z } from 'zod';
import { required, type Config } from '#platform/config';
import { errorMessage, PLATFORM_TENANT } from '#shared/contracts';
import {
  IMAGE_CHROMIUM,
  TransientLaunchError,
  type Driver,
  type GuestProcess,
  type LaunchSpec,
  type PurgeScope,
  type WorkspaceOwner,
} from '../driver.js';
import { LABELS, ownerLabels, purgeLabels } from '../labels.js';
import { attach } from './attach.js';
import { VolumeClaims, folderPrefix, WORKSPACE_LABEL, type WorkspaceLocation } from './volume-claims.js';
import { ClusterError, toSelector, type Cluster } from './cluster.js';
import { execPython } from './exec.js';
import {
  CLAIM_ROOT,
  buildClaimPod,
  HELPER_CONTAINER,
  buildRemovalPod,
  buildSandboxPod,
  type PodBasics,
} from './manifests.js';
import { describeWait, findFailure, isRunning } from './pod-status.js';

const POLL_MS = 200;
const FOLDERS_PER_REMOVAL_POD = 20;
const NO_BROWSER = 'Under Kubernetes the browser needs its image named in SKILLYARD_BROWSER_IMAGE.';
const LIST_FOLDERS_SOURCE =
  'import json, os, sys; print(json.dumps([name for name in os.listdir(sys.argv[1]) if name.startswith(sys.argv[2])]))';

/** Sandboxes are pods in one namespace, reached by exec. Workspaces are folders of claims. */
export class KubernetesDriver implements Driver {
  readonly name = 'kubernetes';
  description?: string;
  private readonly claims: VolumeClaims;
  /** Pods that are no sandboxes, which `Launcher.reapOrphans` must not remove. */
  private readonly maintenancePods = new Set<string>();
  /** Workspaces whose claim was made for a start that failed, by their label. */
  private readonly failedStartWorkspaces = new Map<string, WorkspaceLocation>();

  constructor(
    private readonly cluster: Cluster,
    private readonly config: Config,
    private readonly deploymentId: string,
    private readonly workerId: string,
  ) {
    this.claims = new VolumeClaims(cluster, config, deploymentId);
  }

  async prepare(): Promise<void> {
    required(this.config, 'sandboxImage');
    this.description = await this.cluster.check();
    const { kubernetesSharedClaim: claim } = this.config;
    // Some classes bind a claim only when a pod mounts it, and `helm install --wait` waits for that.
    if (claim) await this.withClaimMounted(claim, { tenantId: PLATFORM_TENANT, user: null }, () => undefined);
  }

  prepareBrowser(): Promise<string> {
    const { browserImage, chromium = IMAGE_CHROMIUM } = this.config;
    return browserImage ? Promise.resolve(chromium) : Promise.reject(new Error(NO_BROWSER));
  }

  browserUnavailable(): string | undefined {
    return this.config.browserImage ? undefined : NO_BROWSER;
  }

  async launch(launch: LaunchSpec): Promise<GuestProcess> {
    const { cluster } = this;
    const { id, owner, limits, signal } = launch;
    const workspace = launch.workspace && this.claims.locate(owner);
    const basics = this.describePod(id, owner, launch.browser);
    if (workspace) basics.labels[WORKSPACE_LABEL] = workspace.label;
    const pod = basics.name;
    let isClaimNew = false;
    try {
      if (workspace) isClaimNew = await this.claims.create(owner);
      await cluster.createPod(buildSandboxPod(basics, launch, workspace));
      await this.waitForPod(pod, isRunning, { signal, workspace });
      return { ...(await attach(cluster, pod)), rlimits: { NPROC: [limits.processes, limits.processes] } };
    } catch (error) {
      if (workspace && isClaimNew) this.failedStartWorkspaces.set(workspace.label, workspace);
      // If the API is away, `Launcher.reapOrphans` does both later.
      await cluster
        .deletePod(pod)
        .then(() => this.removeUnusedStorage())
        .catch(() => undefined);
      throw error instanceof ClusterError && error.status === 403
        ? new TransientLaunchError(error.message)
        : error;
    }
  }

  async listSandboxes(): ReturnType<Driver['listSandboxes']> {
    const pods = await this.cluster.listPods(toSelector({ [LABELS.install]: this.deploymentId }));
    return pods
      .map(({ metadata: { name = '', labels = {} } = {} }) => ({
        id: labels[LABELS.sandbox] ?? '',
        workerId: labels[LABELS.worker] ?? '',
        remove: () => this.cluster.deletePod(name),
      }))
      .filter(({ id }) => !this.maintenancePods.has(id));
  }

  async purge(scope: PurgeScope): Promise<void> {
    const { cluster, config, deploymentId } = this;
    const selector = toSelector(purgeLabels(deploymentId, scope));
    for (const { metadata } of await cluster.listPods(selector))
      await cluster.deletePod(metadata?.name ?? '');
    if (config.kubernetesSharedClaim) await this.removeFolders(config.kubernetesSharedClaim, scope);
    const deadline = performance.now() + config.kubernetesStartMs;
    while (await this.claims.removeAll(selector)) {
      if (performance.now() > deadline) throw new Error('The cluster has not yet removed the workspaces.');
      await sleep(POLL_MS);
    }
  }

  private describePod(id: string, owner: WorkspaceOwner, isBrowser = false): PodBasics {
    const { config } = this;
    return {
      name: `sandbox-${id}`,
      labels: {
        ...ownerLabels(this.deploymentId, owner),
        [LABELS.sandbox]: id,
        [LABELS.worker]: this.workerId,
      },
      image: required(config, isBrowser ? 'browserImage' : 'sandboxImage'),
      config,
    };
  }

  private async waitForPod(
    name: string,
    isReady: (pod: V1Pod) => boolean,
    { signal, workspace }: { signal?: AbortSignal; workspace?: WorkspaceLocation } = {},
  ): Promise<void> {
    const startedAt = performance.now();
    for (;;) {
      await sleep(POLL_MS);
      const pod = await this.cluster.findPod(name);
      const failure = findFailure(pod);
      if (failure) throw new Error(failure);
      if (pod && isReady(pod)) return;
      const waitedMs = performance.now() - startedAt;
      if (!signal?.aborted && waitedMs < this.config.kubernetesStartMs) continue;
      const cause = await this.explainWait(name, pod, workspace);
      throw new TransientLaunchError(
        `Its pod was not ready after ${Math.round(waitedMs / 1000)} s. ${cause}`,
      );
    }
  }

  private async explainWait(name: string, pod?: V1Pod, workspace?: WorkspaceLocation): Promise<string> {
    const { cluster } = this;
    if (!workspace || !(await this.claims.isPending(workspace)))
      return (await cluster.findWarning(name)) ?? describeWait(pod);
    const warning = (await cluster.findWarning(workspace.claim)) ?? describeWait(pod);
    return `The workspace's claim ${workspace.claim} is still pending. ${warning}`;
  }

  async removeUnusedStorage(): Promise<void> {
    for (const [label, workspace] of this.failedStartWorkspaces)
      if (await this.claims.removeIfUnused(workspace)) this.failedStartWorkspaces.delete(label);
  }

  private async removeFolders(claim: string, scope: PurgeScope): Promise<void> {
    const folders = await this.withClaimMounted(claim, scope, async (pod) => {
      const args = [CLAIM_ROOT, folderPrefix(scope)];
      const { stdout } = await execPython(
        this.cluster,
        { pod, container: HELPER_CONTAINER },
        LIST_FOLDERS_SOURCE,
        args,
      );
      return z.array(z.string()).parse(await json(stdout));
    });
    while (folders.length > 0) {
      await this.withMaintenancePod(
        scope,
        (basics) => buildRemovalPod(basics, claim, folders.splice(0, FOLDERS_PER_REMOVAL_POD)),
        (pod) => this.waitForPod(pod, ({ status }) => status?.phase === 'Succeeded'),
      );
    }
  }

  private withClaimMounted<Result>(
    claim: string,
    owner: WorkspaceOwner,
    work: (pod: string) => Result | Promise<Result>,
  ): Promise<Result> {
    return this.withMaintenancePod(
      owner,
      (basics) => buildClaimPod(basics, claim),
      (pod) => this.waitForPod(pod, isRunning).then(() => work(pod)),
    );
  }

  private async withMaintenancePod<Result>(
    owner: WorkspaceOwner,
    buildPod: (basics: PodBasics) => V1Pod,
    work: (pod: string) => Promise<Result>,
  ): Promise<Result> {
    const id = randomUUID();
    const basics = this.describePod(id, owner);
    this.maintenancePods.add(id);
    try {
      await this.cluster.createPod(buildPod(basics));
      return await work(basics.name);
    } catch (error) {
      throw new Error(`A pod for the shared claim failed. ${errorMessage(error)}`, { cause: error });
    } finally {
      this.maintenancePods.delete(id);
      await this.cluster.deletePod(basics.name);
    }
  }
}
