import { readdir, readFile } from 'node:fs/promises';

const readProcess = (pid: string, file: string): Promise<string> =>
  readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');

/**
 * bwrap forks a sandbox's first process, which waits for a sign from bwrap before it ties its life to bwrap's.
 * If bwrap or its worker is killed just then, that process waits for ever. This kills those that have `argument`.
 */
export async function killOrphans(argument: string): Promise<void> {
  for (const pid of await readdir('/proc')) {
    const command = /^\d+$/.test(pid) ? await readProcess(pid, 'cmdline') : '';
    if (!command.includes(`\0${argument}\0`)) continue;
    const status = await readProcess(pid, 'status');
    const isFirstInNamespace = /^NSpid:.*\d\t1$/m.test(status);
    const [, parent = ''] = /^PPid:\t(\d+)/m.exec(status) ?? [];
    if (isFirstInNamespace && (await readProcess(parent, 'cmdline')) !== command)
      await Promise.try(() => process.kill(Number(pid), 'SIGKILL')).catch(() => undefined);
  }
}
