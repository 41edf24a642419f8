import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage } from '#shared/contracts';
import { WORKSPACE } from '../../paths.js';
import type { GuestProcess, PipedProcess } from '../driver.js';
import type { Cluster } from './cluster.js';
import { execPython } from './exec.js';
import { HELPER_CONTAINER, readPodProgram } from './manifests.js';
import { findEndingCause } from './pod-status.js';

/** `attach.py` writes a zero byte to stderr every two seconds. */
const MAX_SILENCE_MS = 10_000;
/** How long a guest has to exit by itself before its pod is deleted under it. */
const EXIT_GRACE_MS = 3000;
const STATUS_POLLS = 6;
const STATUS_POLL_MS = 400;

/** The node reports an ending a second or so after the streams close. */
async function explainEnding(cluster: Cluster, pod: string): Promise<string> {
  try {
    for (let poll = 0; poll < STATUS_POLLS; poll++) {
      const ending = findEndingCause(await cluster.findPod(pod));
      if (ending) return ending;
      await sleep(STATUS_POLL_MS);
    }
    return 'the connection to its pod was lost.';
  } catch (error) {
    return `the connection to its pod was lost. ${errorMessage(error)}`;
  }
}

/** Connects to the guest of a running pod. Why the pod ended is written to `stderr`. */
export async function attach(cluster: Cluster, pod: string): Promise<Omit<GuestProcess, 'rlimits'>> {
  const helperContainer = { pod, container: HELPER_CONTAINER };
  const exec = await execPython(cluster, helperContainer, readPodProgram('attach.py'));
  const stderr = new PassThrough();
  let isEndingExplained = false;
  const silenceTimer = setTimeout(() => {
    isEndingExplained = true;
    stderr.write("its pod's node or the Kubernetes API stopped answering.");
    void exec.kill();
  }, MAX_SILENCE_MS);
  const stdout = exec.stdout.on('data', () => silenceTimer.refresh()).pipe(new PassThrough());
  exec.stderr.on('data', (chunk: Buffer) => {
    silenceTimer.refresh();
    const text = String(chunk).replaceAll('\0', '');
    isEndingExplained ||= text !== '';
    stderr.write(text);
  });
  const ended = exec.ended.then(async () => {
    clearTimeout(silenceTimer);
    if (!isEndingExplained) stderr.write(await explainEnding(cluster, pod));
    await finished(stderr.end());
  });
  // The guest exits when its input ends, which is far quicker than the node's handling of a deletion.
  const disconnect = async (): Promise<void> => {
    exec.stdin.end();
    await Promise.race([exec.ended, sleep(EXIT_GRACE_MS, undefined, { ref: false })]);
    await exec.kill();
  };
  const kill = async (): Promise<void> => {
    isEndingExplained = true;
    await disconnect();
    await cluster.deletePod(pod);
  };
  const startMeter = async (source: string): Promise<PipedProcess> => {
    const meter = await execPython(cluster, helperContainer, source, [WORKSPACE, 'pod']);
    // What ends a pod ends its meter too, and only the guest's ending has the cause.
    return { ...meter, ended: meter.ended.then(disconnect).then(() => ended) };
  };
  return { stdin: exec.stdin, stdout, stderr, ended, kill, startMeter };
}
