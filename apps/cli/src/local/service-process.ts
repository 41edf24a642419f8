import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { readLines } from '#shared/contracts';

/** Without these flags V8 sizes the heap by the machine's memory, not by need. Compose sets the same flags. */
const HEAP_FLAGS = ['--max-semi-space-size=16', '--heap-growing-percent=40'];

export interface ServiceProcess {
  child: ChildProcess;
  /** The gateway's address. */
  url: string;
  exited: Promise<unknown>;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Starts a gateway or a worker, and resolves once it is ready. It stops by itself if this process dies. */
export async function startService(
  main: string,
  env: NodeJS.ProcessEnv,
  onLog: (line: string) => void,
): Promise<ServiceProcess> {
  const child = fork(main, {
    env,
    execArgv: HEAP_FLAGS,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const exited = once(child, 'exit');
  const recent: string[] = [];
  const passOnLog = async (input: Readable): Promise<void> => {
    for await (const line of readLines(input)) {
      if (recent.push(line) > 20) recent.shift();
      onLog(line);
    }
  };
  for (const input of [child.stdout, child.stderr] as Readable[]) void passOnLog(input);
  const { url = '' } = await new Promise<{ url?: string }>((resolve, reject) => {
    child.once('message', resolve);
    child.once('close', () => reject(new Error(findExitCause(recent))));
  });
  return {
    child,
    url,
    exited,
    async stop(signal = 'SIGTERM') {
      child.kill(signal);
      await exited;
    },
  };
}

function findExitCause(lines: string[]): string {
  const fatal = lines.findLast((line) => line.startsWith('{"level":"fatal"'));
  return fatal ? (JSON.parse(fatal) as { msg: string }).msg : lines.join('\n');
}
