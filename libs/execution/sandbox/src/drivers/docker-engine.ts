import type Docker from 'dockerode';
import { errorMessage } from '#shared/contracts';
import { SANDBOX_UID, type SandboxLimits } from './driver.js';
import { findContextSocket } from './engine-socket.js';
import type { Labels } from './labels.js';

const PING_TIMEOUT_MS = 5000;

export async function openEngine(): Promise<Docker> {
  const { default: Engine } = await import('dockerode');
  const socketPath = await findContextSocket();
  return new Engine(socketPath ? { socketPath } : undefined);
}

export async function assertEngineAnswers(docker: Docker): Promise<void> {
  try {
    await docker.listContainers({ limit: 1, abortSignal: AbortSignal.timeout(PING_TIMEOUT_MS) });
  } catch (error) {
    throw new Error(`No Docker engine answers (${errorMessage(error)}).`, { cause: error });
  }
}

/** How engines differ in what a container may ask for. */
export interface EngineFeatures {
  /** Such as `Docker 28.1.0`. */
  name: string;
  isPodman: boolean;
  /** The limits that the engine cannot set, as when a rootless engine was not given their cgroup controllers. */
  missingLimits: ('CPU' | 'memory' | 'processes')[];
}

export async function readEngineFeatures(docker: Docker): Promise<EngineFeatures> {
  const { Components, Version } = await docker.version();
  // Podman's answers about limits do not follow its cgroups. It refuses a limit that it cannot set.
  if (Components.some(({ Name }) => Name === 'Podman Engine'))
    return { name: `Podman ${Version}`, isPodman: true, missingLimits: [] };
  const info = (await docker.info()) as Record<'CpuCfsQuota' | 'MemoryLimit' | 'PidsLimit', boolean>;
  const canLimit = { CPU: info.CpuCfsQuota, memory: info.MemoryLimit, processes: info.PidsLimit };
  const missingLimits = (['CPU', 'memory', 'processes'] as const).filter((limit) => !canLimit[limit]);
  return { name: `Docker ${Version}`, isPodman: false, missingLimits };
}

export function describeMissingLimits({ name, missingLimits }: EngineFeatures): string | undefined {
  if (missingLimits.length === 0) return undefined;
  return `${name} cannot limit sandboxes' ${missingLimits.join(' or ')}. If it is rootless, delegate the cpu, memory and pids cgroup controllers to its user.`;
}

/** For `doctor`: the engine that a worker would use. */
export async function probeEngine(): Promise<{ name: string; fault?: string }> {
  const docker = await openEngine();
  await assertEngineAnswers(docker);
  const engineFeatures = await readEngineFeatures(docker);
  return { name: engineFeatures.name, fault: describeMissingLimits(engineFeatures) };
}

export function labelFilter(labels: Labels): { label: string[] } {
  return { label: Object.entries(labels).map(([name, value]) => `${name}=${value}`) };
}

export function errorStatus(error: unknown): number | undefined {
  return (error as { statusCode?: number }).statusCode;
}

/** For `catch`: lets these answers from the engine pass. */
export function ignoreStatuses(...statuses: number[]): (error: unknown) => undefined {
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
    ignoreStatuses(404, 409)(error);
    if (errorStatus(error) === 409) await container.wait({ condition: 'removed' }).catch(ignoreStatuses(404));
  }
}

/** The limits and security options of every container that Skillyard starts. */
export function buildConfinement(
  { missingLimits }: EngineFeatures,
  { memoryBytes, cpus, processes }: SandboxLimits,
  ociRuntime?: string,
): Docker.HostConfig {
  return {
    NetworkMode: 'none',
    ReadonlyRootfs: true,
    CapDrop: ['ALL'],
    SecurityOpt: ['no-new-privileges'],
    IpcMode: 'private',
    Memory: memoryBytes,
    MemorySwap: memoryBytes,
    // Docker drops the other limits that it cannot set, but refuses the container for this one.
    NanoCpus: missingLimits.includes('CPU') ? undefined : Math.round(cpus * 1e9),
    PidsLimit: processes,
    Runtime: ociRuntime,
  };
}

export function buildTmpfsMounts(
  { isPodman }: EngineFeatures,
  folders: string[],
  bytes: number,
): Record<string, string> {
  // Owned by the user, since the engine gives each the mode that the folder has in the image.
  // Podman refuses `uid` and `gid`; its `U` names the container's user.
  const owner = isPodman ? 'U' : `uid=${SANDBOX_UID},gid=${SANDBOX_UID}`;
  const options = `exec,nosuid,nodev,mode=1777,${owner},size=${bytes}`;
  return Object.fromEntries(folders.map((folder) => [folder, options]));
}
