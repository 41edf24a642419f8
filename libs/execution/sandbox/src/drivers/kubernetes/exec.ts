import { once } from 'node:events';
import { PassThrough, Writable } from 'node:stream';
import { WebSocket, type ClientOptions } from 'ws';
import { errorMessage } from '#shared/contracts';
import type { PipedProcess } from '../driver.js';
import { ClusterError, type Cluster } from './cluster.js';

/** The first version that can close the input alone. Kubernetes has it since 1.30. */
const PROTOCOL = 'v5.channel.k8s.io';
/** The first byte of each message. */
const [STDIN, STDOUT, STDERR, STATUS, CLOSE] = [0, 1, 2, 3, 255];
const HANDSHAKE_TIMEOUT_MS = 10_000;
/** Load balancers in front of an API server drop idle connections. */
const PING_MS = 20_000;

/** Takes the source from the input, since a command goes into the URL and the cluster's audit log. */
const LOADER_SOURCE = 'import json; exec(json.loads(open(0, "rb", 0, closefd=False).readline()))';

/**
 * Runs Python source in a container. `kill` drops the connection, and the process sees its input end.
 * The client's own `Exec` has no backpressure and no timeout.
 */
export async function execPython(
  cluster: Cluster,
  { pod, container }: { pod: string; container: string },
  source: string,
  args: string[] = [],
): Promise<PipedProcess> {
  const query = new URLSearchParams({ container, stdin: 'true', stdout: 'true', stderr: 'true' });
  for (const word of ['python3', '-I', '-S', '-c', LOADER_SOURCE, ...args]) query.append('command', word);
  const options: ClientOptions = { handshakeTimeout: HANDSHAKE_TIMEOUT_MS, perMessageDeflate: false };
  await cluster.kubeConfig.applyToHTTPSOptions(options);
  const url = `${cluster.server}/api/v1/namespaces/${cluster.namespace}/pods/${pod}/exec?${String(query)}`;
  const socket = new WebSocket(url, PROTOCOL, options).on('error', () => undefined);
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  socket.on('message', (message: Buffer) => {
    if (message[0] === STDOUT) stdout.write(message.subarray(1));
    else if (message[0] === STDERR) stderr.write(message.subarray(1));
    else if (message[0] === STATUS && message.length > 1) socket.terminate();
  });
  await once(socket, 'open').catch((error: unknown) => {
    throw new ClusterError(`The pod could not be reached by exec (${errorMessage(error)}).`);
  });
  const pingTimer = setInterval(() => socket.ping(), PING_MS);
  const ended = new Promise<void>((resolve) => socket.on('close', () => resolve())).then(() => {
    clearInterval(pingTimer);
    stdout.end();
  });
  const stdin = new Writable({
    write: (chunk: Buffer, _, done) => socket.send(Buffer.concat([Buffer.of(STDIN), chunk]), done),
    final: (done) => socket.send(Buffer.of(CLOSE, STDIN), done),
  }).on('error', () => undefined);
  stdin.write(`${JSON.stringify(source)}\n`);
  const kill = (): Promise<void> => {
    socket.terminate();
    return ended;
  };
  return { stdin, stdout, stderr, ended, kill };
}
