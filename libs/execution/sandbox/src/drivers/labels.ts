import { userTag, type PurgeScope, type WorkspaceOwner } from './driver.js';

/** The labels of containers, volumes, pods and claims. */
export const LABELS = {
  install: 'skillyard.install',
  tenant: 'skillyard.tenant',
  user: 'skillyard.user',
  /** On a sandbox: its id, and the worker that started it. */
  sandbox: 'skillyard.sandbox',
  worker: 'skillyard.worker',
  /** The id of the tenant whose `broker` may see and manage the container. */
  broker: 'skillyard.broker',
  /** The tenant's name for a container started by `broker`. */
  name: 'skillyard.name',
} as const;

export type Labels = Record<string, string>;

export function ownerLabels(deploymentId: string, { tenantId, user }: WorkspaceOwner): Labels {
  return { [LABELS.install]: deploymentId, [LABELS.tenant]: tenantId, [LABELS.user]: userTag(user) };
}

/** The labels that select what a purge removes. `user` null means the whole tenant. */
export function purgeLabels(deploymentId: string, scope: PurgeScope): Labels {
  const tenantLabels = { [LABELS.install]: deploymentId, [LABELS.tenant]: scope.tenantId };
  return scope.user === null ? tenantLabels : ownerLabels(deploymentId, scope);
}
