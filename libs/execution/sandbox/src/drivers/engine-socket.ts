import { execFile } from 'node:child_process';
import { access, constants } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Where dockerode looks by itself. */
const USUAL_SOCKETS = [join(homedir(), '.docker/run/docker.sock'), '/var/run/docker.sock'];

/**
 * The socket of the current Docker context, as rootless Docker and Colima set it, which dockerode does not read.
 * Undefined if dockerode has an engine without it: that engine may already hold workspaces.
 */
export async function findContextSocket(
  env = process.env,
  usualSockets = USUAL_SOCKETS,
): Promise<string | undefined> {
  if (env.DOCKER_HOST) return undefined;
  const checks = await Promise.allSettled(usualSockets.map((path) => access(path, constants.W_OK)));
  if (checks.some(({ status }) => status === 'fulfilled')) return undefined;
  const args = ['context', 'inspect', '--format', '{{.Endpoints.docker.Host}}'];
  const inspection = promisify(execFile)('docker', args, { env, timeout: 5000 });
  const { stdout } = await inspection.catch(() => ({ stdout: '' }));
  return /^unix:\/\/(.+)/.exec(stdout)?.[1];
}
