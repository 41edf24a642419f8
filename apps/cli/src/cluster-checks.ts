import { required, type Config } from '#platform/config';
import { connect, connectAsOperator } from './connect.js';

/** Before a start: the cluster answers, and grants a worker's rights. */
export async function probeCluster(config: Config): Promise<string> {
  required(config, 'sandboxImage');
  const { Cluster } = await import('#execution/sandbox');
  return (await Cluster.open(config.kubernetesNamespace)).check();
}

/** A worker's own check starts a pod with no volume. A rehearsal also needs the workspace's claim, and changes nothing. */
export async function probeWorkspacePod(): Promise<string> {
  const { risk, error } = await connect().call('shell', { command: 'true' }, { dryRun: true });
  if (risk?.rehearsal?.exitCode !== 0)
    throw new Error(risk?.rehearsal?.incomplete ?? error?.message ?? 'No pod was started.');
  const workers = await connectAsOperator().list('/v1/workers');
  const clusters = new Set(workers.flatMap(({ sandbox }) => sandbox ?? []));
  return `${[...clusters].join('; ')}: a pod started, with no network and with its workspace`;
}
