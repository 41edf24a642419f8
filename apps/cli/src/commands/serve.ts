import type { Command } from 'commander';
import { Skillyard } from '#shared/sdk';
import { loadConfig, shippedPath } from '#platform/config';
import { errorMessage } from '#shared/contracts';
import { Home, LocalProduct } from '../local/index.js';
import { collect } from '../io.js';
import { note, show } from '../output.js';
import { foldersToWatch, reportFolders } from '../skills/folders.js';

interface LogLine {
  level?: string;
  msg?: string;
  driver?: string;
  path?: string;
  reason?: string;
  progress?: string;
  err?: { message?: string };
}

/** Prints the log lines that matter at a terminal. Until `isUp`, broken skills are left to the summary. */
function printLogLine(line: string, isUp: boolean): void {
  const { level, msg, driver, path, reason, progress, err } = line.startsWith('{"level"')
    ? (JSON.parse(line) as LogLine)
    : { level: 'error', msg: line };
  if (msg === 'sandbox ready') console.log(`Sandbox: ${driver ?? ''}`);
  else if (msg === 'sandbox unavailable') console.log(`Sandbox: none. ${reason ?? ''}`);
  else if (msg === 'sandbox image') note(`Building the sandbox image: ${progress ?? ''}`);
  else if (msg === 'skill loaded' || msg === 'skill not loaded') {
    if (isUp) note(reason ? `Not loaded: ${path ?? ''}: ${reason}` : `Loaded ${path ?? ''}`);
  } else if (level === 'warn' || level === 'error') note([msg, err?.message].filter(Boolean).join(': '));
}

export function serveCommand(program: Command): void {
  program
    .command('serve')
    .description('run Skillyard on this machine, with its own Postgres and Redis unless URLs are set')
    .option('--verbose', 'print the whole JSON log')
    .option('--skills <folder>', 'also watch this folder of skills; may be repeated', collect)
    .action(async ({ verbose, skills = [] }: { verbose?: boolean; skills?: string[] }) => {
      const folders = foldersToWatch(skills);
      const home = new Home(loadConfig().home);
      let isUp = false;
      const product = new LocalProduct({
        home,
        env: { ...process.env, SKILLYARD_SKILL_FOLDERS: folders.join(',') },
        gatewayMain: shippedPath('dist/apps/gateway/src/main.js'),
        workerMain: shippedPath('dist/apps/worker/src/main.js'),
        onLog: verbose ? console.log : (line) => printLogLine(line, isUp),
      });
      const stopped = new Promise((resolve) => {
        for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
      });
      try {
        const url = await product.start();
        console.log(`Skillyard is running at ${url}`);
        console.log(`Keys and log: ${home.folder}`);
        console.log(`Try, in another terminal: npx skillyard call calculate expression='2 ^ 10'`);
        // Not awaited: loading code skills may have to wait for the sandbox image.
        void reportFolders(new Skillyard({ url, key: loadConfig().firstAdminKey ?? home.key('admin') }))
          .then((summary) => show(summary, summary))
          .catch((error: unknown) => note(`The skill folders could not be listed: ${errorMessage(error)}`))
          .finally(() => (isUp = true));
        await stopped;
        note('Stopping...');
      } finally {
        await product.stop();
      }
    });
}
