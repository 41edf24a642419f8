import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod, chown, glob, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import writeAtomically from 'write-file-atomic';
import { MIB } from '#shared/contracts';
import { ORIGINAL, SANDBOX_HOME, WORKSPACE } from '../paths.js';
import { killOrphans } from './bubblewrap-orphans.js';
import { findBubblewrap } from './bubblewrap-program.js';
import {
  SANDBOX_UID,
  userTag,
  workspaceTag,
  type Driver,
  type Guest,
  type Launch,
  type Owner,
  type Peer,
} from './driver.js';

const run = promisify(execFile);

const NOBODY = 65534;
const INFO_FD = 3;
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
const CHROMIUMS = [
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
const IDENTITY = isRoot
  ? ['--userns-block-fd', BLOCK_FD, '--cap-add', 'CAP_SETUID', '--cap-add', 'CAP_SETGID']
  : ['--uid', SANDBOX_UID, '--gid', SANDBOX_UID, '--disable-userns'];

/** Sandboxes are namespaces on this machine, and workspaces are folders. Limits are per process. */
export class BubblewrapDriver implements Driver {
  readonly name = 'bubblewrap';
  private toolchain: string[] = [];
  private python = '';
  private bwrap = '';

  constructor(
    private readonly folder: string,
    private readonly namedChromium?: string,
  ) {}

  async prepare(): Promise<void> {
    this.bwrap = await findBubblewrap();
    const script = 'import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep="\\n")';
    const { stdout } = await run('python3', ['-c', script]).catch(() => {
      throw new Error('The bubblewrap sandbox needs python3 on the PATH.');
    });
    const [python = '', ...prefixes] = stdout.trim().split('\n');
    this.python = python;
    this.toolchain = [...new Set([...prefixes, dirname(dirname(process.execPath))])];
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeAtomically(this.nodeScript, NODE_SCRIPT);
    await chmod(this.nodeScript, 0o755);
    await killOrphans(this.nodeScript);
  }

  prepareBrowser(): Promise<string> {
    const { chromium } = this;
    return chromium ? Promise.resolve(chromium) : Promise.reject(new Error(NO_CHROMIUM));
  }

  browserUnavailable(): string | undefined {
    return this.chromium ? undefined : NO_CHROMIUM;
  }

  async launch(launch: Launch): Promise<Guest> {
    const { limits, boot } = launch;
    const args = [
      ...['--unshare-all', '--unshare-user', '--as-pid-1', '--new-session', '--die-with-parent'],
      ...['--cap-drop', 'ALL', ...IDENTITY, '--info-fd', INFO_FD, '--hostname', 'sandbox', '--clearenv'],
      ...['--setenv', 'PATH', [NODE_PREFIX, ...this.prefixes].map((prefix) => join(prefix, 'bin')).join(':')],
      ...(await this.mounts(launch)),
      ...['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', '/', this.python, '-c', boot],
    ];
    const child = spawn(this.bwrap, args.map(String), {
      env: { PATH: process.env.PATH },
      stdio: ['pipe', 'pipe', 'pipe', 'pipe', isRoot ? 'pipe' : 'ignore'],
    });
    await once(child, 'spawn');
    const ended = once(child, 'exit').then(async () => {
      if (child.signalCode) await killOrphans(this.nodeScript).catch(() => undefined);
    });
    const [stdin, stdout, stderr, info, block] = child.stdio as [
      Writable,
      Readable,
      Readable,
      Readable,
      Writable,
    ];
    const started = await text(info);
    if (!started) throw new Error((await text(stderr)).trim());
    const pid = (JSON.parse(started) as { 'child-pid': number })['child-pid'];
    const kill = async (): Promise<void> => {
      // bwrap outlives the guest, so while bwrap runs this process id cannot have been reused.
      if (child.exitCode === null && child.signalCode === null)
        await Promise.try(() => process.kill(pid, 'SIGKILL')).catch(() => undefined);
      if (isRoot) block.destroy();
      await ended;
    };
    if (isRoot) {
      try {
        for (const map of ['uid_map', 'gid_map'])
          await writeFile(`/proc/${pid}/${map}`, `0 0 1\n${SANDBOX_UID} ${NOBODY} 1\n`);
      } catch (error) {
        await kill();
        throw error;
      }
      block.on('error', () => undefined).end('go');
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

  async purge({ tenantId, user }: Owner): Promise<void> {
    for await (const name of glob(user === null ? tenantId : `${tenantId}/${userTag(user)}*`, {
      cwd: this.folder,
    })) {
      const folder = join(this.folder, name);
      // Code may have left folders that even their owner cannot write.
      await run('chmod', ['-R', 'u+rwX', folder]).catch(() => undefined);
      await rm(folder, { recursive: true, force: true, maxRetries: 5 });
    }
  }

  /** The meter runs outside the sandbox, as the worker's own user. */
  private async startMeter(source: string, owner: Owner, guestPid: number): Promise<Peer> {
    const args = ['-I', '-S', '-c', source, this.workspacePath(owner), `/proc/${guestPid}/root/proc`];
    const child = spawn(this.python, args, { env: {}, detached: true });
    await once(child, 'spawn');
    const ended = once(child, 'close');
    const kill = async (): Promise<void> => {
      child.kill('SIGKILL');
      await ended;
    };
    return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, ended, kill };
  }

  /** Every sandbox of this install has this path among bwrap's arguments. */
  private get nodeScript(): string {
    return join(this.folder, 'node');
  }

  private get chromium(): string | undefined {
    return (this.namedChromium ? [this.namedChromium] : CHROMIUMS).find((path) => existsSync(path));
  }

  private get prefixes(): string[] {
    return [...new Set([...this.toolchain, '/usr/local', '/usr', '/'])];
  }

  private workspacePath(owner: Owner): string {
    return join(this.folder, owner.tenantId, workspaceTag(owner));
  }

  private async mounts({ owner, workspace, limits, browser }: Launch): Promise<(string | number)[]> {
    // Only the program folders of a prefix, since the prefix itself may be someone's home.
    const shown = this.prefixes.flatMap((prefix) => PROGRAM_FOLDERS.map((folder) => join(prefix, folder)));
    if (browser && this.chromium) shown.push(dirname(this.chromium));
    const scratch = ['/tmp', '/dev/shm', SANDBOX_HOME, ...(workspace === 'mounted' ? [] : [WORKSPACE])];
    const folder = this.workspacePath(owner);
    if (workspace) {
      await mkdir(folder, { recursive: true });
      if (isRoot) await chown(folder, NOBODY, NOBODY);
    }
    return [
      ...['--proc', '/proc', '--dev', '/dev'],
      ...scratch.flatMap((path) => ['--perms', '1777', '--size', limits.memoryBytes, '--tmpfs', path]),
      ...[...shown, ...SYSTEM_FILES].flatMap((path) => ['--dir', dirname(path), '--ro-bind-try', path, path]),
      ...['--dir', `${NODE_PREFIX}/bin`, '--ro-bind', this.nodeScript, `${NODE_PREFIX}/bin/node`],
      ...['--symlink', process.execPath, `${NODE_PREFIX}/real`],
      ...(workspace === 'mounted' ? ['--bind', folder, WORKSPACE] : []),
      ...(workspace === 'copy' ? ['--ro-bind', folder, ORIGINAL] : []),
    ];
  }
}
