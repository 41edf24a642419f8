import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'skillyard');

export const NODE = { program: 'node', label: 'Node.js', major: 24 };
const POSTGRES = { program: 'postgres', label: 'PostgreSQL', major: 15 };
const REDIS = { program: 'redis-server', label: 'Redis', major: 7 };
const RUFF = { program: 'ruff', label: 'ruff', major: 0 };
const MYPY = { program: 'mypy', label: 'mypy', major: 1 };
/** Stands in the list of what is missing. `lacksSandbox` does the check. */
const SANDBOX = { label: 'bubblewrap and Python with its libraries' };
const BUBBLEWRAP = { program: 'bwrap', major: 0, minor: 8 };
const FONTS = ['font-ttf-noto', 'font-ttf-noto-cjk'];

/** @param {string} file */
export function digestFile(file) {
  return createHash('sha256').update(readFileSync(file)).digest('hex');
}

/**
 * Debian and Ubuntu keep each version of Postgres in a folder that is not on the PATH. Newest first.
 * @param {string} root
 * @returns {string[]}
 */
export function listPostgresFolders(root = '/usr/lib/postgresql') {
  return (existsSync(root) ? readdirSync(root) : [])
    .sort((first, second) => Number(second) - Number(first))
    .map((version) => join(root, version, 'bin'))
    .filter((folder) => existsSync(join(folder, 'postgres')));
}

const MACHINE_PATH = [process.env.PATH, ...listPostgresFolders()].join(delimiter);

function isInstalled({ program, major, minor = 0 }) {
  const env = { ...process.env, PATH: MACHINE_PATH };
  const { stdout } = spawnSync(program, ['--version'], { encoding: 'utf8', env });
  const [, foundMajor, foundMinor = 0] = /(\d+)(?:\.(\d+))?/.exec(stdout ?? '') ?? [];
  return Number(foundMajor) > major || (Number(foundMajor) === major && Number(foundMinor) >= minor);
}

function listRequirements({ localServer, development, linters }) {
  if (development) return [NODE, POSTGRES, REDIS, ...(linters ? [RUFF, MYPY] : [])];
  return [
    NODE,
    ...(localServer && !process.env.SKILLYARD_DATABASE_URL ? [POSTGRES] : []),
    ...(localServer && !process.env.SKILLYARD_REDIS_URL ? [REDIS] : []),
  ];
}

function hasDockerEngine() {
  if (process.env.DOCKER_HOST || existsSync('/var/run/docker.sock')) return true;
  const args = ['context', 'inspect', '--format', '{{.Endpoints.docker.Host}}'];
  const socket = /^unix:\/\/(.+)/.exec(spawnSync('docker', args, { encoding: 'utf8' }).stdout ?? '')?.[1];
  return socket !== undefined && existsSync(socket);
}

function usesBubblewrap() {
  const { SKILLYARD_SANDBOX: driver } = process.env;
  return process.platform === 'linux' && (driver ? driver === 'bubblewrap' : !hasDockerEngine());
}

/** Without Docker, code runs under bubblewrap on the machine's own Python. Skillyard starts without either. */
function lacksSandbox() {
  if (!usesBubblewrap()) return false;
  const probe =
    'import IPython, matplotlib, pandas, bs4, httpx, psutil, pydantic, pytest, requests, structlog, yaml';
  return !isInstalled(BUBBLEWRAP) || spawnSync('python3', ['-c', probe]).status !== 0;
}

const findInstaller = () =>
  ['micromamba', 'mamba', 'conda'].find((name) => !spawnSync(name, ['--version']).error);

/** Named one by one, because the three installers share no way to mark a package as Linux only. */
function readPackages(environmentFile) {
  const [, list] = readFileSync(environmentFile, 'utf8').split('dependencies:');
  return [...list.matchAll(/- (\S+)( # Linux only)?/g)]
    .filter(([, , isLinuxOnly]) => !isLinuxOnly || process.platform === 'linux')
    .map(([, name]) => name);
}

function buildCreateArguments(prefix, packages) {
  const options = ['--quiet', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  return ['create', ...options, ...packages];
}

function installToolchain(prefix, environmentFile, missingRequirements) {
  const names = missingRequirements
    .map(({ label, major }) => (major ? `${label} ${major} or later` : label))
    .join(', ');
  const installer = findInstaller();
  if (!installer) {
    throw new Error(
      `Skillyard needs ${names} on the PATH.\n` +
        'Install them, or install micromamba (or mamba or conda) and run this again to have them fetched.',
    );
  }
  console.error(`Not found: ${names}. Installing the toolchain once into ${prefix}...`);
  rmSync(prefix, { recursive: true, force: true });
  const args = buildCreateArguments(prefix, readPackages(environmentFile));
  if (spawnSync(installer, args, { stdio: ['ignore', 2, 2] }).status !== 0) {
    throw new Error(`${installer} could not install the toolchain. Install ${names} and run this again.`);
  }
  writeFileSync(join(prefix, '.complete'), '');
}

/**
 * The fonts for charts under bubblewrap are as large as the rest of the toolchain, so a start does not wait for them.
 * They go under `lib`, which sandboxes see and Matplotlib does not scan. A fetch that fails is tried at the next start.
 */
function fetchFonts(toolchain, { development }) {
  const prefix = join(toolchain, 'lib/noto');
  const needsFonts = development ? process.platform === 'linux' : usesBubblewrap();
  const installer = needsFonts && !existsSync(join(prefix, '.complete')) && findInstaller();
  if (!installer) return;
  const script = 'rm -rf "$0" && nice "$@" && touch "$0/.complete"';
  const command = ['sh', '-c', script, prefix, installer, ...buildCreateArguments(prefix, FONTS)];
  spawn('flock', ['--nonblock', `${prefix}.lock`, ...command], { stdio: 'ignore', detached: true })
    .on('error', () => undefined)
    .unref();
}

const locateToolchain = (environmentFile) =>
  join(CACHE, `toolchain-${digestFile(environmentFile).slice(0, 12)}`);

/**
 * Returns the machine's PATH, after the toolchain if that is installed.
 * @param {string} environmentFile
 * @returns {string}
 */
export function buildPath(environmentFile) {
  const prefix = locateToolchain(environmentFile);
  return existsSync(join(prefix, '.complete'))
    ? join(prefix, 'bin') + delimiter + MACHINE_PATH
    : MACHINE_PATH;
}

/**
 * Returns a PATH with the needed programs: the machine's own, or one installed from environment.yml.
 * `localServer` asks for what a local server needs: Postgres and Redis, unless their URLs are set, and a sandbox.
 * @param {string} environmentFile
 * @param {{ localServer?: boolean, development?: boolean, linters?: boolean }} needs
 * @returns {string}
 */
export function ensureToolchain(environmentFile, needs) {
  const prefix = locateToolchain(environmentFile);
  if (!existsSync(join(prefix, '.complete'))) {
    const missingRequirements = listRequirements(needs).filter((requirement) => !isInstalled(requirement));
    if ((needs.localServer || needs.development) && findInstaller() && lacksSandbox())
      missingRequirements.push(SANDBOX);
    if (missingRequirements.length === 0) return MACHINE_PATH;
    installToolchain(prefix, environmentFile, missingRequirements);
  }
  if (needs.localServer || needs.development) fetchFonts(prefix, needs);
  return buildPath(environmentFile);
}
