import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import writeAtomically from 'write-file-atomic';

const KEY_NAMES = ['operator', 'master', 'admin'] as const;
type KeyName = (typeof KEY_NAMES)[number];

export interface RunningServer {
  pid: number;
  /** Absent while the server starts. */
  url?: string;
}

/** A process id alone may have been reused since a crash or a reboot. */
function isSkillyard(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('apps/cli');
  } catch {
    return false;
  }
}

/** The folder where `serve` keeps its state, and where the CLI finds its address and keys. */
export class Home {
  constructor(readonly folder: string) {}

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  keyFile(name: KeyName): string {
    return this.path('keys', name);
  }

  key(name: KeyName): string | undefined {
    return existsSync(this.keyFile(name)) ? readFileSync(this.keyFile(name), 'utf8').trim() : undefined;
  }

  /** Generates the missing keys. */
  generateKeys(): void {
    mkdirSync(this.path('keys'), { recursive: true, mode: 0o700 });
    for (const name of KEY_NAMES.filter((name) => !this.key(name))) {
      writeAtomically.sync(this.keyFile(name), `sky_${randomBytes(32).toString('base64url')}\n`, {
        mode: 0o600,
      });
    }
  }

  running(): RunningServer | undefined {
    const file = this.path('server.json');
    const server = existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as RunningServer) : undefined;
    return server && server.pid !== process.pid && isSkillyard(server.pid) ? server : undefined;
  }

  markRunning(url?: string): void {
    writeAtomically.sync(this.path('server.json'), JSON.stringify({ pid: process.pid, url }));
  }

  markStopped(): void {
    rmSync(this.path('server.json'), { force: true });
  }
}
