import { spawn } from 'node:child_process';
import { once } from 'node:events';

export interface LocalServer {
  url: string;
  exited: Promise<unknown>;
  stop(): Promise<void>;
}

// Runs the server with a watcher that interrupts it when the parent's pipe closes, so no server outlives its parent.
const TIED_TO_PARENT = 'exec 3<&0; (read _ <&3; kill -INT $$) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

/** Starts a server, and resolves once it prints that it is ready. */
export async function startServer(command: string[], ready: RegExp): Promise<Omit<LocalServer, 'url'>> {
  // Detached, so that Ctrl-C reaches us alone and the stores stop last.
  const child = spawn('sh', ['-c', TIED_TO_PARENT, 'sh', ...command], {
    detached: true,
    env: { ...process.env, LC_ALL: 'C' },
  });
  const exited = once(child, 'exit');
  let recent = '';
  await new Promise<void>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        recent = (recent + text).slice(-2000);
        if (ready.test(recent)) resolve();
      });
    }
    child.on('close', () => reject(new Error(`A local store did not start:\n${recent}`)));
    exited.catch(reject);
  });
  return {
    exited,
    async stop() {
      child.stdin.end();
      await exited;
    },
  };
}
