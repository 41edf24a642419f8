import { spawnSync } from 'node:child_process';

const PING = `new (require('dockerode'))({ timeout: 5000 }).ping((error) => process.exit(error ? 1 : 0))`;

/** Asked once for the run: test processes inherit the answer. */
export const hasDocker =
  (process.env.TEST_HAS_DOCKER ??= String(spawnSync(process.execPath, ['-e', PING]).status === 0)) === 'true';

export const hasBubblewrap =
  spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']).status === 0;

export async function dockerClient() {
  const { default: Docker } = await import('dockerode');
  return new Docker();
}

export async function containersLabelled(...label: string[]) {
  return (await dockerClient()).listContainers({ all: true, filters: { label } });
}

export async function volumesLabelled(...label: string[]) {
  return (await (await dockerClient()).listVolumes({ filters: { label } })).Volumes ?? [];
}

export async function removeLabelled(label: string) {
  const docker = await dockerClient();
  const containers = (await containersLabelled(label)).map(({ Id }) => docker.getContainer(Id));
  await Promise.allSettled(
    containers.map((container) =>
      container.remove({ force: true, v: true }).catch(() => container.wait({ condition: 'removed' })),
    ),
  );
  await Promise.allSettled((await volumesLabelled(label)).map(({ Name }) => docker.getVolume(Name).remove()));
}
