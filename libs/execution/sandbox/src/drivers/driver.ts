import { hash } from 'node:crypto';
import type { Readable, Writable } from 'node:stream';
import type { Config } from '#platform/config';

/** The user and group of sandboxed code. Under Kubernetes only the group, since `deriveUid` picks the user. */
export const SANDBOX_UID = 1000;
/** Where the browser image has Chromium. */
export const IMAGE_CHROMIUM = '/usr/lib/chromium/chromium-headless-shell';

export interface SandboxLimits {
  /** Files in /tmp and /sandbox count towards this limit. */
  memoryBytes: number;
  cpus: number;
  processes: number;
  /** The largest file that a program may write. The guest sets this limit, and the driver the others. */
  fileBytes: number;
}

/** Whose workspace a sandbox has: a user's, or with `user` null the tenant's own. */
export interface WorkspaceOwner {
  tenantId: string;
  user: string | null;
  /** Names a private workspace, such as a connector's, in place of the owner's usual one. */
  privateWorkspace?: string;
}

/** A user's sandboxes and workspaces, or with `user` null those of the tenant and all its users. */
export type PurgeScope = Pick<WorkspaceOwner, 'tenantId' | 'user'>;

/** Stands for a user in names, paths and labels, whatever characters the user's name has. */
export function userTag(user: string | null): string {
  return user === null ? 'tenant' : hash('sha256', user).slice(0, 32);
}

/** Stands for one of a tenant's workspaces. It begins with the user's tag. */
export function workspaceTag({ user, privateWorkspace }: WorkspaceOwner): string {
  return privateWorkspace
    ? `${userTag(user)}-${hash('sha256', privateWorkspace).slice(0, 16)}`
    : userTag(user);
}

/** What a driver needs to start one sandbox. */
export interface LaunchSpec {
  /** Unique to this sandbox. */
  id: string;
  owner: WorkspaceOwner;
  /** With `copy`, the workspace is read-only at /original, and /data starts empty and is not kept. */
  workspace?: 'mounted' | 'copy';
  limits: SandboxLimits;
  /** The sandbox needs Chromium. Call `prepareBrowser` first. */
  browser?: boolean;
  /** Python source for the first process. */
  bootSource: string;
  /** Aborts when the sandbox is no longer wanted. A driver that may wait long then gives up, and says on what. */
  signal?: AbortSignal;
}

/** A launch that failed for want of room or time, which says nothing against the next launch. */
export class TransientLaunchError extends Error {}

/** A process that the worker talks to over its standard streams. */
export interface PipedProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves when the process is gone. */
  ended: Promise<unknown>;
  kill(): Promise<void>;
}

/** The first process of a running sandbox, which must be its PID 1. The sandbox ends with it. */
export interface GuestProcess extends PipedProcess {
  /** Soft and hard limits, named without `RLIMIT_`, that the guest sets on itself, where the driver cannot set them. */
  rlimits: Record<string, [number, number]>;
  /**
   * Runs the meter's Python source where the sandbox's code cannot touch it, with the paths of the mounted
   * workspace and of the sandbox's /proc as arguments. Call it once the guest is ready. Given `/proc` itself,
   * the meter runs inside the sandbox, and must start with the right to change its user.
   */
  startMeter(source: string): Promise<PipedProcess>;
}

/**
 * A way to isolate a process: no network but loopback, a read-only root, no privileges, and limits. A sandbox has `python3`,
 * Bash and Node, runs as `SANDBOX_UID`, and can write to /tmp, /sandbox and /data, which is scratch space unless a workspace is mounted.
 */
export interface Driver {
  readonly name: NonNullable<Config['sandbox']>;
  /** For operators, where the name is not enough. Set by `prepare`. */
  readonly description?: string;
  /** Prepares what `launch` needs, with no time limit. Throws the reason if that is impossible. */
  prepare(signal: AbortSignal): Promise<void>;
  /** Like `prepare`, for browser sandboxes. Returns the path of Chromium inside the sandbox. */
  prepareBrowser(signal: AbortSignal): Promise<string>;
  /** The reason why `prepareBrowser` would fail, or undefined. */
  browserUnavailable?(): string | undefined;
  /** Starts a sandbox, and returns its first process. */
  launch(launch: LaunchSpec): Promise<GuestProcess>;
  /** The sandboxes of this install that can outlive their worker. */
  listSandboxes(): Promise<{ id: string; workerId: string; remove(): Promise<void> }[]>;
  /** Removes storage that failed launches left behind. The launcher calls it regularly. */
  removeUnusedStorage?(): Promise<void>;
  /** Removes all that is stored in the scope. */
  purge(scope: PurgeScope): Promise<void>;
}
