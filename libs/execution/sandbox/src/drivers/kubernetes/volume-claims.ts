import { hash } from 'node:crypto';
import type { V1PersistentVolumeClaim, V1Preconditions } from '@kubernetes/client-node';
import type { Config } from '#platform/config';
import {
  TransientLaunchError,
  userTag,
  workspaceTag,
  type PurgeScope,
  type WorkspaceOwner,
} from '../driver.js';
import { LABELS, ownerLabels } from '../labels.js';
import { ignoreStatuses, toSelector, type Cluster, type ClusterError } from './cluster.js';

export const WORKSPACE_LABEL = 'skillyard.workspace';

/** Where a workspace is kept: a folder of a claim. */
export interface WorkspaceLocation {
  claim: string;
  /** The claim holds every workspace, and is not Skillyard's to make or delete. */
  isShared: boolean;
  folder: string;
  /** The value of `WORKSPACE_LABEL` on its pods. */
  label: string;
}

/** What the names of a user's folders begin with, or with `user` null those of the tenant and all its users. */
export function folderPrefix({ tenantId, user }: PurgeScope): string {
  return `${tenantId}-${user === null ? '' : userTag(user)}`;
}

/** The PersistentVolumeClaims that hold workspaces. */
export class VolumeClaims {
  constructor(
    private readonly cluster: Cluster,
    private readonly config: Config,
    private readonly deploymentId: string,
  ) {}

  locate(owner: WorkspaceOwner): WorkspaceLocation {
    const { kubernetesSharedClaim: sharedClaim } = this.config;
    const folder = `${owner.tenantId}-${workspaceTag(owner)}`;
    const label = hash('sha256', `${this.deploymentId}/${folder}`).slice(0, 32);
    return { claim: sharedClaim ?? `workspace-${label}`, isShared: Boolean(sharedClaim), folder, label };
  }

  /** Says whether this call made the claim. */
  async create(owner: WorkspaceOwner): Promise<boolean> {
    const { cluster, config } = this;
    const { claim, isShared } = this.locate(owner);
    // Looked up first, since a full quota refuses even a claim that exists.
    if (isShared || (await this.find(claim))) return false;
    const tenantClaims = await this.list(
      toSelector({ [LABELS.install]: this.deploymentId, [LABELS.tenant]: owner.tenantId }),
    );
    if (tenantClaims.length >= config.kubernetesTenantClaims)
      throw new TransientLaunchError(
        `This tenant has ${tenantClaims.length} workspaces, the most that it may have. Erase a user, or ask the operator.`,
      );
    const body: V1PersistentVolumeClaim = {
      metadata: { name: claim, labels: ownerLabels(this.deploymentId, owner) },
      spec: {
        accessModes: ['ReadWriteOnce'],
        storageClassName: config.kubernetesStorageClass,
        resources: { requests: { storage: String(config.kubernetesClaimBytes) } },
      },
    };
    try {
      await cluster.createWithRetry(() =>
        cluster.core.createNamespacedPersistentVolumeClaim({ namespace: cluster.namespace, body }),
      );
      return true;
    } catch (error) {
      if ((error as ClusterError).reason === 'AlreadyExists') return false;
      throw error;
    }
  }

  async isPending({ claim }: WorkspaceLocation): Promise<boolean> {
    return (await this.find(claim))?.status?.phase === 'Pending';
  }

  /**
   * Only for a claim that this worker made, since a restored claim is pending too until its first use.
   * Returns false if that must be decided later, because another pod is waiting for the claim.
   */
  async removeIfUnused({ claim, label }: WorkspaceLocation): Promise<boolean> {
    const storedClaim = await this.find(claim);
    if (storedClaim?.status?.phase !== 'Pending') return true;
    if ((await this.cluster.listPods(toSelector({ [WORKSPACE_LABEL]: label }))).length > 0) return false;
    await this.remove(claim, { resourceVersion: storedClaim.metadata?.resourceVersion }).catch(
      ignoreStatuses(409),
    );
    return true;
  }

  /** Deletes the matching claims, and says whether any were still there. */
  async removeAll(labelSelector: string): Promise<boolean> {
    const items = await this.list(labelSelector);
    for (const { metadata } of items)
      if (metadata?.name && !metadata.deletionTimestamp) await this.remove(metadata.name);
    return items.length > 0;
  }

  private async list(labelSelector: string): Promise<V1PersistentVolumeClaim[]> {
    const { cluster } = this;
    const request = { namespace: cluster.namespace, labelSelector };
    return (await cluster.send(cluster.core.listNamespacedPersistentVolumeClaim(request))).items;
  }

  private find(name: string): Promise<V1PersistentVolumeClaim | undefined> {
    const { cluster } = this;
    return cluster
      .send(cluster.core.readNamespacedPersistentVolumeClaim({ namespace: cluster.namespace, name }))
      .catch(ignoreStatuses(404));
  }

  private async remove(name: string, preconditions?: V1Preconditions): Promise<void> {
    const { cluster } = this;
    const request = { namespace: cluster.namespace, name, body: { preconditions } };
    await cluster
      .send(cluster.core.deleteNamespacedPersistentVolumeClaim(request))
      .catch(ignoreStatuses(404));
  }
}
