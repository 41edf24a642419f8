import { spawn } from 'node:child_process';
import type { Skillyard } from '#shared/sdk';
import { note, show } from './output.js';

/** Prints a sign-in link, and in a terminal also hands it to the desktop's browser, if there is one. */
export async function openConsole(client: Skillyard, inBrowser: boolean): Promise<void> {
  const link = await client.post('/v1/session/links');
  note('This link signs you in once, within five minutes:');
  show(link, link.url);
  if (!inBrowser || !process.stdout.isTTY) return;
  spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [link.url], { stdio: 'ignore', detached: true })
    .on('error', () => undefined)
    .unref();
}
