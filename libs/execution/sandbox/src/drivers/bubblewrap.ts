import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod, chown, glob, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import writeAtomically from 'write-file-atomic';
import { MIB } from '#shared/contracts';
import { ORIGINAL_WORKSPACE, SANDBOX_FILES_DIR, WORKSPACE } from '../paths.js';
import { killOrphans } from './bubblewrap-orphans.js';
import { findBubblewrap } from './find-bubblewrap.js';
import {
  SANDBOX_UID,
  userTag,
  workspaceTag,
  type Driver,
  type GuestProcess,
  type LaunchSpec,
  type PurgeScope,
  type WorkspaceOwner,
  type PipedProcess,
} from './driver.js';

const run = promisify(execFile);

const NOBODY_UID = 65534;
/** bwrap writes the guest's process id to this descriptor. */
const INFO_FD = 3;
/** bwrap waits on this descriptor until the user ids are mapped. */
const BLOCK_FD = 4;
const FONT_FOLDERS = ['etc/fonts', 'fonts', 'share/fontconfig'];
const PROGRAM_FOLDERS = ['bin', 'sbin', 'lib', 'lib64', 'libexec', 'pyvenv.cfg', ...FONT_FOLDERS];
const SYSTEM_FILES = [
  '/usr/share',
  '/etc/alternatives',
  '/etc/fonts',
  '/etc/ld.so.cache',
  '/etc/matplotlibrc',
  '/etc/ssl/certs',
  '/etc/ssl/openssl.cnf',
];

/** The paths of the real binary. The `chromium` on the PATH is a script that needs /etc. */
const CHROMIUM_PATHS = [
  '/usr/lib/chromium/chromium-headless-shell',
  '/usr/lib/chromium/chromium',
  '/usr/lib64/chromium-browser/chromium-browser',
  '/opt/google/chrome/chrome',
];
const NO_CHROMIUM =
  'Chromium is not installed. Install it (on Debian: apt install chromium), name it in SKILLYARD_CHROMIUM, or use Docker.';

/** V8 reserves this much address space, which counts against a process's limit. A `node` wrapper adds the room. */
const NODE_RESERVE_BYTES = 640 * MIB;
const NODE_PREFIX = '/opt/node';
const NODE_SCRIPT = `#!/bin/sh\nulimit -S -d "$(ulimit -H -d)"\nexec ${NODE_PREFIX}/real "$@"\n`;

/** Root is exempt from process limits, so the guest of a root worker is given the means to become nobody. */
const isRoot = process.getuid?.() === 0;
const USER_ARGS = isRoot
  ? ['--userns-block-fd', BLOCK_FD, '--cap-add', 'CAP_SETUID', '--cap-add', 'CAP_SETGID']
  : ['--uid', SANDBOX_UID, '--gid', SANDBOX_UID, '--disable-userns'];

/** Sandboxes are namespaces on this machine, and workspaces are folders. Limits are per process. */
export class BubblewrapDriver implements Driver {
  readonly name = 'bubblewrap';
  private toolchainPrefixes: string[] = [];
  private pythonPath = '';
  private bwrapPath = '';

  constructor(
    private readonly workspacesRoot: string,
    private readonly configuredChromiumPath?: string,
  ) {}

  async prepare(): Promise<void> {
    this.bwrapPath = await findBubblewrap();
    const script = 'import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep="\\n")';
    const { stdout } = await run('python3', ['-c', script]).catch(() => {
      throw new Error('The bubblewrap sandbox needs python3 on the PATH.');
    });
    const [pythonPath = '', ...prefixes] = stdout.trim().split('\n');
    this.pythonPath = pythonPath;
    this.toolchainPrefixes = [...new Set([...prefixes, dirname(dirname(process.execPath))])];
    await mkdir(this.workspacesRoot, { recursive: true, mode: 0o700 });
    await writeAtomically(this.nodeScriptPath, NODE_SCRIPT);
    await chmod(this.nodeScriptPath, 0o755);
    await killOrphans(this.nodeScriptPath);
  }

  prepareBrowser(): Promise<string> {
    const { chromiumPath } = this;
    return chromiumPath ? Promise.resolve(chromiumPath) : Promise.reject(new Error(NO_CHROMIUM));
  }

  browserUnavailable(): string | undefined {
    return this.chromiumPath ? undefined : NO_CHROMIUM;
  }

  async launch(launch: LaunchSpec): Promise<GuestProcess> {
    const { limits, bootSource } = launch;
    const args = [
      ...['--unshare-all', '--unshare-user', '--as-pid-1', '--new-session', '--die-with-parent'],
      ...['--cap-drop', 'ALL', ...USER_ARGS, '--info-fd', INFO_FD, '--hostname', 'sandbox', '--clearenv'],
      ...['--setenv', 'PATH', [NODE_PREFIX, ...this.prefixes].map((prefix) => join(prefix, 'bin')).join(':')],
      ...(await this.prepareMounts(launch)),
      ...['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', '/', this.pythonPath, '-c', bootSource],
    ];
    const child = spawn(this.bwrapPath, args.map(String), {
      env: { PATH: process.env.PATH },
      stdio: ['pipe', 'pipe', 'pipe', 'pipe', isRoot ? 'pipe' : 'ignore'],
    });
    await once(child, 'spawn');
    const ended = once(child, 'exit').then(async () => {
      if (child.signalCode) await killOrphans(this.nodeScriptPath).catch(() => undefined);
    });
    const [stdin, stdout, stderr, infoPipe, blockPipe] = child.stdio as [
      Writable,
      Readable,
      Readable,
      Readable,
      Writable,
    ];
    const infoJson = await text(infoPipe);
    if (!infoJson) throw new Error((await text(stderr)).trim());
    const pid = (JSON.parse(infoJson) as { 'child-pid': number })['child-pid'];
    const kill = async (): Promise<void> => {
      // bwrap outlives the guest, so while bwrap runs this process id cannot have been reused.
      if (child.exitCode === null && child.signalCode === null)
        await Promise.try(() => process.kill(pid, 'SIGKILL')).catch(() => undefined);
      if (isRoot) blockPipe.destroy();
      await ended;
    };
    if (isRoot) {
      try {
        for (const map of ['uid_map', 'gid_map'])
          await writeFile(`/proc/${pid}/${map}`, `0 0 1\n${SANDBOX_UID} ${NOBODY_UID} 1\n`);
      } catch (error) {
        await kill();
        throw error;
      }
      blockPipe.on('error', () => undefined).end('go');
    }
    return {
      stdin,
      stdout,
      stderr,
      rlimits: {
        DATA: [limits.memoryBytes, limits.memoryBytes + NODE_RESERVE_BYTES],
        NPROC: [limits.processes, limits.processes],
      },
      ended,
      kill,
      startMeter: (source) => this.startMeter(source, launch.owner, pid),
    };
  }

  /** None: a guest ends when its worker's pipe closes. */
  listSandboxes(): ReturnType<Driver['listSandboxes']> {
    return Promise.resolve([]);
  }

  async purge({ tenantId, user }: PurgeScope): Promise<void> {
    for await (const name of glob(user === null ? tenantId : `${tenantId}/${userTag(user)}*`, {
      cwd: this.workspacesRoot,
    })) {
      const folder = join(this.workspacesRoot, name);
      // Code may have left folders that even their owner cannot write.
      await run('chmod', ['-R', 'u+rwX', folder]).catch(() => undefined);
      // Node's own `rm` fails on a path that is too long to name.
      await run('rm', ['-rf', folder]);
    }
  }

  /** The meter runs outside the sandbox, as the worker's own user. */
  private async startMeter(source: string, owner: WorkspaceOwner, guestPid: number): Promise<PipedProcess> {
    const args = ['-I', '-S', '-c', source, this.workspacePath(owner), `/proc/${guestPid}/root/proc`];
    const child = spawn(this.pythonPath, args, { env: {}, detached: true });
    await once(child, 'spawn');
    const ended = once(child, 'close');
    const kill = async (): Promise<void> => {
      child.kill('SIGKILL');
      await ended;
    };
    return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, ended, kill };
  }

  /** Every sandbox of this install has this path among bwrap's arguments. */
  private get nodeScriptPath(): string {
    return join(this.workspacesRoot, 'node');
  }

  private get chromiumPath(): string | undefined {
    return (this.configuredChromiumPath ? [this.configuredChromiumPath] : CHROMIUM_PATHS).find((path) =>
      existsSync(path),
    );
  }

  /** The install prefixes, such as /usr, whose programs a sandbox sees. */
  private get prefixes(): string[] {
    return [...new Set([...this.toolchainPrefixes, '/usr/local', '/usr', '/'])];
  }

  private workspacePath(owner: WorkspaceOwner): string {
    return join(this.workspacesRoot, owner.tenantId, workspaceTag(owner));
  }

  private async prepareMounts({
    owner,
    workspace,
    limits,
    browser,
  }: LaunchSpec): Promise<(string | number)[]> {
    // Only the program folders of a prefix, since the prefix itself may be someone's home.
    const readOnlyPaths = this.prefixes.flatMap((prefix) =>
      PROGRAM_FOLDERS.map((folder) => join(prefix, folder)),
    );
    if (browser && this.chromiumPath) readOnlyPaths.push(dirname(this.chromiumPath));
    const scratchFolders = [
      '/tmp',
      '/dev/shm',
      SANDBOX_FILES_DIR,
      ...(workspace === 'mounted' ? [] : [WORKSPACE]),
    ];
    const folder = this.workspacePath(owner);
    if (workspace) {
      await mkdir(folder, { recursive: true });
      if (isRoot) await chown(folder, NOBODY_UID, NOBODY_UID);
    }
    return [
      ...['--proc', '/proc', '--dev', '/dev'],
      ...scratchFolders.flatMap((path) => ['--perms', '1777', '--size', limits.memoryBytes, '--tmpfs', path]),
      ...[...readOnlyPaths, ...SYSTEM_FILES].flatMap((path) => [
        '--dir',
        dirname(path),
        '--ro-bind-try',
        path,
        path,
      ]),
      ...['--dir', `${NODE_PREFIX}/bin`, '--ro-bind', this.nodeScriptPath, `${NODE_PREFIX}/bin/node`],
      ...['--symlink', process.execPath, `${NODE_PREFIX}/real`],
      ...(workspace === 'mounted' ? ['--bind', folder, WORKSPACE] : []),
      ...(workspace === 'copy' ? ['--ro-bind', folder, ORIGINAL_WORKSPACE] : []),
    ];
  }
}
