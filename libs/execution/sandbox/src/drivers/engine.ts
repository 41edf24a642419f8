import type Docker from 'dockerode';
import { errorMessage } from '#shared/contracts';
import { SANDBOX_UID, userTag, type Owner, type SandboxLimits } from './driver.js';

const PING_TIMEOUT_MS = 5000;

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

export async function openEngine(): Promise<Docker> {
  const { default: Engine } = await import('dockerode');
  return new Engine();
}

export async function assertAnswers(docker: Docker): Promise<void> {
  try {
    await docker.listContainers({ limit: 1, abortSignal: AbortSignal.timeout(PING_TIMEOUT_MS) });
  } catch (error) {
    throw new Error(`No Docker engine answers (${errorMessage(error)}).`, { cause: error });
  }
}

export function ownerLabels(installId: string, { tenantId, user }: Owner): Labels {
  return { [LABELS.install]: installId, [LABELS.tenant]: tenantId, [LABELS.user]: userTag(user) };
}

export function labelFilter(labels: Labels): { label: string[] } {
  return { label: Object.entries(labels).map(([name, value]) => `${name}=${value}`) };
}

export function errorStatus(error: unknown): number | undefined {
  return (error as { statusCode?: number }).statusCode;
}

/** For `catch`: lets these answers from the engine pass. */
export function tolerate(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!statuses.includes(errorStatus(error) ?? 0)) throw error;
    return undefined;
  };
}

/** Resolves once the container is gone, whoever removed it. */
export async function removeContainer(container: Docker.Container): Promise<void> {
  try {
    await container.remove({ force: true, v: true });
  } catch (error) {
    tolerate(404, 409)(error);
    if (errorStatus(error) === 409) await container.wait({ condition: 'removed' }).catch(tolerate(404));
  }
}

/** The limits and security options of every container that Skillyard starts. */
export function confinement(
  { memoryBytes, cpus, processes }: SandboxLimits,
  runtime?: string,
): Docker.HostConfig {
  return {
    NetworkMode: 'none',
    ReadonlyRootfs: true,
    CapDrop: ['ALL'],
    SecurityOpt: ['no-new-privileges'],
    IpcMode: 'private',
    Memory: memoryBytes,
    MemorySwap: memoryBytes,
    NanoCpus: Math.round(cpus * 1e9),
    PidsLimit: processes,
    Runtime: runtime,
  };
}

export function inMemory(folders: string[], bytes: number): Record<string, string> {
  // Owned by the user, since the engine gives each the mode that the folder has in the image.
  const options = `exec,nosuid,nodev,mode=1777,uid=${SANDBOX_UID},gid=${SANDBOX_UID},size=${bytes}`;
  return Object.fromEntries(folders.map((folder) => [folder, options]));
}
