import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const run = promisify(execFile);

/** The first with `--disable-userns`. */
const MIN_MINOR_VERSION = 8;
/** Ubuntu's AppArmor profile allows user namespaces by path, so the system's copy may work where another does not. */
const PROGRAMS = ['bwrap', '/usr/bin/bwrap'];
const PROBE_ARGS = ['--unshare-all', '--unshare-user', '--ro-bind', '/', '/', 'true'];
const NAMESPACE_FIX =
  'Allow user namespaces, or start Docker. On Ubuntu 24.04 or later, install the bubblewrap package and load an ' +
  'AppArmor profile for /usr/bin/bwrap: see docs/reference/operating.md#systems.';

/** The first bubblewrap that is new enough and can make a sandbox. */
export async function findBubblewrap(programs = PROGRAMS): Promise<string> {
  let [tooOldMessage, refusalMessage] = ['', ''];
  for (const program of programs) {
    const { stdout } = await run(program, ['--version']).catch(() => ({ stdout: '' }));
    const [version, major, minor] = /(?<!\d)(\d+)\.(\d+)\S*/.exec(stdout) ?? [];
    if (!version) continue;
    if (major === '0' && Number(minor) < MIN_MINOR_VERSION) {
      tooOldMessage = `bubblewrap ${version} is too old. Install 0.${MIN_MINOR_VERSION} or later, or start Docker.`;
      continue;
    }
    try {
      await run(program, PROBE_ARGS);
      return program;
    } catch (error) {
      const { stderr } = error as { stderr: string };
      refusalMessage = `bubblewrap cannot make a sandbox (${stderr.trim()}). ${NAMESPACE_FIX}`;
    }
  }
  throw new Error(
    refusalMessage || tooOldMessage || 'bubblewrap (bwrap) is not installed. Install it, or start Docker.',
  );
}
