import { execFile } from 'node:child_process';
import { resolve } from 'node:path';

export const CLI = resolve('dist/apps/cli/bundle/main.js');

/** Runs the CLI to its end. */
export function runCli(args: string[], env: Record<string, string | undefined>, input = '') {
  return new Promise<{ code: number; stdout: string; stderr: string }>((done) => {
    execFile(process.execPath, [CLI, ...args], { env: { ...process.env, ...env } }, (error, stdout, stderr) =>
      done({ code: Number(error?.code ?? 0), stdout, stderr }),
    ).stdin!.end(input);
  });
}
