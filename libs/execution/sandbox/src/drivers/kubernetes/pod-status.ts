import type { V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import { SANDBOX_CONTAINER } from './manifests.js';

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];
const START_FAILURES = ['CreateContainerConfigError', 'CreateContainerError', 'RunContainerError'];

function listContainers({ status }: V1Pod): V1ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

export function isRunning({ status }: V1Pod): boolean {
  return status?.containerStatuses?.every(({ state }) => state?.running) ?? false;
}

/** Why the cluster has taken a pod away, as the end of a sentence about its sandbox. */
function findRemovalCause(pod: V1Pod | undefined): string | undefined {
  const disruption = pod?.status?.conditions?.find(
    ({ type, status }) => type === 'DisruptionTarget' && status === 'True',
  );
  if (disruption || pod?.status?.reason)
    return `its pod was evicted (${pod?.status?.message ?? disruption?.message ?? pod?.status?.reason}).`;
  return !pod || pod.metadata?.deletionTimestamp ? 'its pod was evicted or deleted.' : undefined;
}

/** Why a pod will never start or has failed, as a sentence. */
export function findFailure(pod: V1Pod | undefined): string | undefined {
  const removal = findRemovalCause(pod);
  if (!pod || removal) return `The cluster ended it: ${removal}`;
  for (const { name, image, state } of listContainers(pod)) {
    const { reason = '', message = reason } = state?.waiting ?? {};
    if (PULL_FAILURES.includes(reason)) return `The image ${image} cannot be pulled: ${message}`;
    if (START_FAILURES.includes(reason)) return `Its container "${name}" cannot start: ${message}`;
    const { exitCode, reason: cause, message: detail = cause } = state?.terminated ?? {};
    if (exitCode) return `Its container "${name}" ended with code ${exitCode}: ${detail}`;
  }
  return undefined;
}

/** What a pod that has not started is waiting for, as a sentence. */
export function describeWait(pod: V1Pod | undefined): string {
  const unscheduled = pod?.status?.conditions?.find(
    ({ type, status }) => type === 'PodScheduled' && status === 'False',
  );
  if (unscheduled) return `No node takes the pod: ${unscheduled.message ?? unscheduled.reason}`;
  const node = pod?.spec?.nodeName;
  return node
    ? `The node ${node} is still pulling its image or mounting its volumes, or does not answer.`
    : 'The pod has not been scheduled.';
}

/** Why a running sandbox ended, as the end of a sentence. Undefined until its node has reported. */
export function findEndingCause(pod: V1Pod | undefined): string | undefined {
  const ending = pod?.status?.containerStatuses?.find(({ name }) => name === SANDBOX_CONTAINER)?.state
    ?.terminated;
  if (ending?.reason === 'OOMKilled') return 'it ran out of memory.';
  return findRemovalCause(pod) ?? (ending && 'the connection to its pod was lost.');
}
