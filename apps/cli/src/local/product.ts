import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage } from '#shared/contracts';
import type { Home } from './home.js';
import { startPostgres } from './postgres.js';
import { startRedis } from './redis.js';
import type { LocalServer } from './server.js';
import { startService } from './service-process.js';

const RESTART_MS = 1000;

type Log = (line: string) => void;

export interface ProductOptions {
  home: Home;
  env: NodeJS.ProcessEnv;
  gatewayMain: string;
  workerMain: string;
  onLog: Log;
}

/** The whole product on one machine: private stores unless URLs are given, a gateway and a worker. */
export class LocalProduct {
  private readonly undo: (() => unknown)[] = [];
  private isStopping = false;

  constructor(private readonly options: ProductOptions) {}

  /** Returns the gateway's address. Call `stop` afterwards, even after a failure. */
  async start(): Promise<string> {
    const { home, gatewayMain, workerMain } = this.options;
    const other = home.running();
    if (other) {
      throw new Error(
        `Skillyard already runs from ${home.folder} (process ${other.pid}). Set SKILLYARD_HOME and SKILLYARD_PORT to run a second one.`,
      );
    }
    home.generateKeys();
    home.markRunning();
    this.undo.push(() => home.markStopped());
    const logFile = createWriteStream(home.path('skillyard.log'), { flags: 'a', mode: 0o600 });
    this.undo.push(() => new Promise((resolve) => logFile.end(resolve)));
    const onLog = (line: string): void => {
      logFile.write(`${line}\n`);
      this.options.onLog(line);
    };
    const env = {
      SKILLYARD_OPERATOR_KEY_FILE: home.keyFile('operator'),
      SKILLYARD_MASTER_KEY_FILE: home.keyFile('master'),
      SKILLYARD_FIRST_ADMIN_KEY_FILE: home.keyFile('admin'),
      SKILLYARD_READY_NEEDS_WORKER: 'true',
      ...this.options.env,
      ...(await this.startStores(onLog)),
    };
    const gateway = this.supervise('The gateway', onLog, (url) =>
      startService(gatewayMain, { ...env, ...(url && { SKILLYARD_PORT: new URL(url).port || '80' }) }, onLog),
    );
    // A worker writes links to the gateway, so it must know a port that was picked at random.
    const port = this.options.env.SKILLYARD_PORT === '0' && { SKILLYARD_PORT: new URL(await gateway).port };
    const metricsPort = Number(this.options.env.SKILLYARD_METRICS_PORT);
    const metrics = metricsPort > 0 && { SKILLYARD_METRICS_PORT: String(metricsPort + 1) };
    const worker = this.supervise('The worker', onLog, () =>
      startService(workerMain, { ...env, ...port, ...metrics }, onLog),
    );
    const starts = [gateway, worker] as const;
    await Promise.allSettled(starts);
    const [url] = await Promise.all(starts);
    home.markRunning(url);
    return url;
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    for (let step; (step = this.undo.pop());) await step();
  }

  private async startStores(onLog: Log): Promise<NodeJS.ProcessEnv> {
    const { env, home } = this.options;
    const isGiven = (name: string): boolean => Boolean(env[name]) || Boolean(env[`${name}_FILE`]);
    // Not in the home, because a socket's path may be only about 100 bytes long.
    const sockets = mkdtempSync(join(tmpdir(), 'skillyard-'));
    this.undo.push(() => rmSync(sockets, { recursive: true, force: true }));
    const stores = [
      ['SKILLYARD_DATABASE_URL', 'Postgres', () => startPostgres(home.path('postgres'), sockets)],
      ['SKILLYARD_REDIS_URL', 'Redis', () => startRedis(sockets)],
    ] as const;
    const urls: NodeJS.ProcessEnv = {};
    for (const [variable, name, start] of stores)
      if (!isGiven(variable)) urls[variable] = await this.supervise(name, onLog, start);
    return urls;
  }

  /** Starts a process and returns its address. A process that dies is restarted on the same address. */
  private async supervise(
    name: string,
    onLog: Log,
    start: (url?: string) => Promise<LocalServer>,
  ): Promise<string> {
    const warn = (msg: string): void => onLog(JSON.stringify({ level: 'warn', time: new Date(), msg }));
    let latest = start();
    const { url } = await latest;
    const keepAlive = async (): Promise<void> => {
      const server = await latest;
      await server.exited;
      await sleep(RESTART_MS, undefined, { ref: false });
      if (this.isStopping) return;
      warn(`${name} stopped, and is being started again`);
      latest = start(url).catch((error: unknown) => {
        warn(errorMessage(error));
        return server;
      });
      void keepAlive();
    };
    void keepAlive();
    this.undo.push(async () => (await latest).stop());
    return url;
  }
}
