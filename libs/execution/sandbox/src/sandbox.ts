import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { Problem, type OutputChunk } from '#shared/contracts';
import type { Channel } from './channel.js';
import type { Meter } from './disk/meter.js';
import type { SandboxLimits } from './drivers/driver.js';
import { SandboxFolder } from './files.js';
import type { Output } from './output.js';
import { WORKSPACE } from './paths.js';
import { Relay } from './network/relay.js';
import type { NetworkAccess } from './network/network-access.js';

const EXIT_GRACE_MS = 2000;
const INTERRUPT_PAUSE_MS = 1000;
const INTERRUPTS = 2;

const outputSchema = z.object({ stream: z.enum(['stdout', 'stderr']), data: z.string() });

interface ProcessEnvironment {
  /** Default: /data. */
  cwd?: string;
  /** Added to the sandbox's environment, which has PATH, HOME, the proxy and its certificate. */
  env?: Record<string, string>;
}

export interface ProcessSpec extends ProcessEnvironment {
  argv: string[];
}

export interface LongRunningProcess extends ProcessSpec {
  /** Replaces the limit on the size of a file. */
  fileBytes?: number;
}

/** `python` is source code. It runs in a fork of a warm interpreter, which is far quicker than `python3 -c`. */
export type Command = (ProcessSpec | ({ python: string } & ProcessEnvironment)) & {
  /** Replaces the limit on the size of a file. */
  fileBytes?: number;
};

/**
 * One running sandbox, lent by `Sandboxes.use`. /tmp, /sandbox and /data are writable; /data is
 * kept only if it is a mounted workspace. If the sandbox is destroyed, every method rejects with the cause.
 */
export class Sandbox {
  /** Known only to the worker. This sandbox's placeholders are derived from it. */
  readonly salt = randomBytes(32);
  /** Set while its workspace is far past a limit. Commands can then make no file, and no resident program runs. */
  overLimitError?: Problem;
  /** Whether it may outlive the current use, in the warm pool or as an instance. */
  mayBeKept = true;
  /** Whether TCP connections stay open between uses. They carry bytes only in a use that grants their address. */
  keepsConnections = false;
  /** Set for an instance: the sandbox ends with its resident program, which is never started again. */
  isInstance = false;
  /** Set for a resident program that answers its request when it gets SIGINT. */
  isInterruptible = false;
  private stopped?: { cause: unknown };
  private pendingRequest?: Promise<unknown>;
  private readonly relay: Relay;
  private output?: Output;

  constructor(
    readonly channel: Channel,
    readonly limits: SandboxLimits,
    /** Present when the workspace is mounted. */
    readonly meter?: Meter,
  ) {
    this.relay = new Relay(channel);
    channel.on('output', outputSchema, ({ stream, data }) => this.print(stream, Buffer.from(data, 'base64')));
    channel.on('exited', z.object({ what: z.string().max(200) }), ({ what }) => {
      this.mayBeKept = false;
      // The answer to a request under way says how the program ended.
      if (!this.pendingRequest) void this.destroy(new Problem('process_exited', `The program ${what}.`));
    });
  }

  get closed(): AbortSignal {
    return this.channel.closed;
  }

  /** Ends the current use with `cause`. An interruptible program is destroyed only if it will not stop. */
  abortUse(cause: unknown): void {
    if (this.stopped) return;
    this.stopped = { cause };
    if (!this.isInterruptible) void this.destroy(cause);
    else if (this.pendingRequest) void this.interrupt(this.pendingRequest, cause);
  }

  /** Runs a command to its end, kills what it left running, and gives its exit code (128 + n for signal n). */
  async run({ fileBytes = this.limits.fileBytes, ...command }: Command): Promise<number> {
    const code = await this.channel.request(
      'run',
      {
        cwd: WORKSPACE,
        env: {},
        ...command,
        file_bytes: this.overLimitError ? 0 : fileBytes,
        may_create: !this.overLimitError,
      },
      z.int(),
    );
    await this.relay.flush();
    this.output?.flush();
    return code;
  }

  /**
   * Sends a request to the sandbox's resident program and gives its reply. The program reads one line of
   * JSON from descriptor 3 and answers with one on descriptor 4, so what it prints is only output.
   *
   * It is started by the first request and, unless the sandbox is an instance, again if it has died or
   * `program` differs from last time.
   * It is frozen between uses. Before an idle sandbox goes, descriptor 3 ends and it has a second to
   * clean up. If it exits without answering, this rejects with `process_exited`.
   */
  async requestResident(
    { argv, cwd = WORKSPACE, env = {}, fileBytes = this.limits.fileBytes }: LongRunningProcess,
    request: unknown,
    rewriteReplyJson?: (reply: string) => Promise<string>,
  ): Promise<unknown> {
    this.throwIfOverLimit();
    this.throwIfStopped();
    const program = { argv, cwd, env, file_bytes: fileBytes };
    const params = { program, request: JSON.stringify(request), may_restart: !this.isInstance };
    const pendingRequest = this.channel.request('resident.request', params, z.string());
    this.pendingRequest = pendingRequest;
    const reply = await pendingRequest
      .catch((error: unknown) => {
        if (this.isInstance) this.mayBeKept = false;
        throw error;
      })
      .finally(() => (this.pendingRequest = undefined));
    await this.relay.flush();
    this.output?.flush();
    this.throwIfStopped();
    const json = (await rewriteReplyJson?.(reply)) ?? reply;
    try {
      return JSON.parse(json);
    } catch {
      // The program's replies may now be out of step with requests.
      await this.channel.requestVoid('resident.stop');
      throw new Problem('sandbox_failed', 'The program answered with something that is not JSON.');
    }
  }

  /**
   * Starts a resident program that speaks in lines on its standard streams, such as an MCP server. Its next line is
   * read once `onLine` has settled. The sandbox ends with the program.
   */
  async startServer(
    { argv, cwd = WORKSPACE, env = {} }: ProcessSpec,
    onLine: (text: string) => Promise<void>,
  ): Promise<void> {
    this.throwIfOverLimit();
    this.channel.on('line', z.object({ text: z.string() }), ({ text }) => onLine(text));
    await this.channel.requestVoid('server.start', {
      program: { argv, cwd, env, file_bytes: this.limits.fileBytes },
    });
  }

  async sendLine(line: string): Promise<void> {
    this.throwIfOverLimit();
    await this.channel.requestVoid('server.send', { line });
  }

  /** Adds to the output of the current use, which is stopped at its limit. */
  print(stream: OutputChunk['stream'], bytes: Buffer): void {
    try {
      this.output?.add(stream, bytes);
    } catch (error) {
      this.abortUse(error);
    }
  }

  /** `root` is absolute, and need not exist yet. */
  folder(root: string): SandboxFolder {
    return new SandboxFolder(this.channel, root);
  }

  /** Kills every process in the sandbox, and resolves once they are gone. */
  destroy(cause: unknown = new Problem('sandbox_failed', 'The sandbox was removed.')): Promise<void> {
    return this.channel.close(cause);
  }

  /** Like `destroy`, after a resident program has had its moment to clean up. */
  async shutDown(): Promise<void> {
    const timer = setTimeout(() => void this.destroy(), EXIT_GRACE_MS);
    await this.channel
      .requestVoid('resident.stop')
      .then(() => this.meter?.takeFinalReading())
      .catch(() => undefined);
    clearTimeout(timer);
    await this.destroy();
  }

  /** Implements `Instance.close`. An idle program gets its moment to clean up, and a busy one is killed with `cause`. */
  close(cause: unknown): Promise<void> {
    return this.output ? this.destroy(cause) : this.shutDown();
  }

  attachUse({ output, network }: { output?: Output; network?: NetworkAccess }): void {
    this.output = output;
    this.stopped = undefined;
    this.relay.serve(network, this.keepsConnections);
  }

  detachUse(): void {
    this.attachUse({});
  }

  /** The resident program ends too, since it could wake itself and write. */
  private throwIfOverLimit(): void {
    if (!this.overLimitError) return;
    this.mayBeKept = false;
    throw this.overLimitError;
  }

  private throwIfStopped(): void {
    if (this.stopped) throw this.stopped.cause;
  }

  private async interrupt(pendingRequest: Promise<unknown>, cause: unknown): Promise<void> {
    for (let sent = 0; sent < INTERRUPTS; sent++) {
      this.channel.requestVoid('resident.interrupt').catch(() => undefined);
      await sleep(INTERRUPT_PAUSE_MS);
      if (this.pendingRequest !== pendingRequest) return;
    }
    await this.destroy(cause);
  }
}
