import { Writable, type Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type Docker from 'dockerode';
import type { JsonObject } from '#shared/contracts';
import { removeContainer, ignoreStatuses } from '../drivers/docker-engine.js';
import { LABELS } from '../drivers/labels.js';

const STOP_SECONDS = 5;
/** Docker keeps two log files of this size, and drops the older when both are full. */
export const LOG_FILE_BYTES = 1_000_000;
/** A log file has a JSON object with a time for each line. */
const LOG_LINE_BYTES = 100;

/** Whether a log of up to `lines` lines fills a file, so that an earlier file may have been dropped. */
export function mayBeRotated(log: string, lines: number): boolean {
  const countMatches = (pattern: RegExp): number => log.length - log.replace(pattern, '').length;
  // What JSON writes in two characters, and in six.
  const escapeBytes = countMatches(/["\\]/g) + 5 * countMatches(/[\p{Cc}<>&\u2028\u2029]/gu);
  return Buffer.byteLength(log) + escapeBytes + lines * LOG_LINE_BYTES >= LOG_FILE_BYTES;
}

export interface ContainerSummary {
  id: string;
  name: string;
  image: string;
  state: string;
  status: string;
}

/** A container that the caller has been shown to own. */
export class BrokerContainer {
  readonly summary: ContainerSummary;
  private readonly container: Docker.Container;

  constructor(
    private readonly docker: Docker,
    { Id, Names, Image, State, Status, Labels }: Docker.ContainerInfo,
  ) {
    const id = Id.slice(0, 12);
    const ownName = Labels[LABELS.install] ? id : (Names[0]?.slice(1) ?? id);
    this.summary = { id, name: Labels[LABELS.name] ?? ownName, image: Image, state: State, status: Status };
    this.container = docker.getContainer(Id);
  }

  async start(): Promise<void> {
    await this.container.start().catch(ignoreStatuses(304));
  }

  async stop(): Promise<void> {
    await this.container.stop({ t: STOP_SECONDS }).catch(ignoreStatuses(304));
  }

  async restart(): Promise<void> {
    await this.container.restart({ t: STOP_SECONDS });
  }

  remove(): Promise<void> {
    return removeContainer(this.container);
  }

  async exitCode(abortSignal: AbortSignal): Promise<number> {
    return ((await this.container.wait({ abortSignal })) as { StatusCode: number }).StatusCode;
  }

  async logs(tail: number): Promise<string> {
    const { Config } = await this.container.inspect();
    const request = {
      path: `/containers/${this.container.id}/logs?`,
      method: 'GET',
      options: { stdout: true, stderr: true, tail },
      // dockerode's own `logs` would parse a log that happens to be JSON.
      isStream: true,
      statusCodes: { 200: true, 404: 'no such container', 500: 'server error' },
    };
    const stream = await new Promise<Readable>((resolve, reject) => {
      this.docker.modem.dial(request, (error, given) => (error ? reject(error) : resolve(given as Readable)));
    });
    const chunks: Buffer[] = [];
    const collector = new Writable({
      write(chunk: Buffer, _, done): void {
        chunks.push(chunk);
        done();
      },
    });
    if (Config.Tty) stream.pipe(collector);
    else this.docker.modem.demuxStream(stream, collector, collector);
    await finished(stream);
    return Buffer.concat(chunks).toString();
  }

  /** Chosen fields only: labels, mounts and the environment's values may hold credentials. */
  async inspect(): Promise<JsonObject> {
    const { State, Config, HostConfig, Created, Path, Args, RestartCount } = await this.container.inspect();
    return {
      ...this.summary,
      exitCode: State.Running ? null : State.ExitCode,
      outOfMemory: State.OOMKilled,
      health: State.Health?.Status ?? null,
      restarts: RestartCount,
      createdAt: Created,
      startedAt: State.StartedAt,
      command: [Path, ...Args],
      env: ((Config.Env as string[] | null) ?? []).map((entry) => `${entry.replace(/=.*/s, '')}=[hidden]`),
      user: Config.User,
      network: HostConfig.NetworkMode,
      limits: {
        memoryBytes: HostConfig.Memory,
        cpus: (HostConfig.NanoCpus ?? 0) / 1e9,
        processes: HostConfig.PidsLimit,
      },
    };
  }

  async stats(): Promise<JsonObject> {
    if (this.summary.state !== 'running')
      return { ...this.summary, cpuPercent: 0, memoryBytes: 0, processes: 0 };
    const {
      cpu_stats: now,
      precpu_stats: then,
      memory_stats,
      pids_stats,
    } = await this.container.stats({ stream: false });
    const share =
      (now.cpu_usage.total_usage - then.cpu_usage.total_usage) /
      (now.system_cpu_usage - then.system_cpu_usage);
    return {
      ...this.summary,
      cpuPercent: Math.round(share * now.online_cpus * 1000) / 10 || 0,
      memoryBytes: memory_stats.usage,
      memoryLimitBytes: memory_stats.limit,
      processes: pids_stats?.current,
    };
  }
}
