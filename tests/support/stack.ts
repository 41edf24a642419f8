import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import pg from 'pg';
import { startService, type ServiceProcess } from '../../apps/cli/src/local/index.js';
import { Api } from './api.js';
import { hasDocker, removeLabelled } from './sandbox-drivers.js';
import { until } from './until.js';

type Env = Record<string, string>;

export const uniqueName = (prefix = 't') => `${prefix}${randomBytes(6).toString('hex')}`;

export async function query(databaseUrl: string, text: string, values: unknown[] = []): Promise<any[]> {
  // A query that Postgres cuts short rejects, and must not also end the process.
  const client = new pg.Client(databaseUrl).on('error', () => undefined);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** A new, empty database on the run's Postgres. */
export async function newDatabase(name = uniqueName('db')): Promise<string> {
  const { databaseUrl } = JSON.parse(process.env.TEST_STORES!);
  await query(databaseUrl, `CREATE DATABASE ${name}`);
  return databaseUrl.replace('/postgres?', `/${name}?`);
}

/** The real product as real processes. Only 127.0.0.1 is open to tools; 127.0.0.2 stands for a forbidden host. */
export class Stack {
  url = '';
  readonly gateways: ServiceProcess[] = [];
  readonly workers: ServiceProcess[] = [];

  private constructor(readonly env: Env) {}

  /** The stack that is already running. Use it unless the test needs other settings or kills a process. */
  static shared(driver?: string): Stack {
    const stacks: Stack[] = JSON.parse(process.env.TEST_SHARED_STACKS!);
    const { url, env } = stacks.find((stack) => !driver || stack.env.SKILLYARD_SANDBOX === driver)!;
    return Object.assign(new Stack(env), { url });
  }

  /** A product of the test's own, with its own database. It takes a few seconds, so share it within a file. */
  static async start(settings: Env = {}, { gateways = 1, workers = 1 } = {}): Promise<Stack> {
    const { folder, redisUrl } = JSON.parse(process.env.TEST_STORES!);
    const name = uniqueName('stack');
    mkdirSync(join(folder, name));
    const stack = new Stack({
      SKILLYARD_HOME: join(folder, name),
      SKILLYARD_PORT: '0',
      SKILLYARD_DATABASE_URL: settings.SKILLYARD_DATABASE_URL ?? (await newDatabase(name)),
      SKILLYARD_REDIS_URL: redisUrl,
      SKILLYARD_REDIS_PREFIX: name,
      SKILLYARD_OPERATOR_KEY: randomBytes(24).toString('hex'),
      SKILLYARD_MASTER_KEY: randomBytes(24).toString('hex'),
      SKILLYARD_EGRESS_ALLOW: '127.0.0.1',
      // By default these are real services. Nothing listens on this port.
      SKILLYARD_DUCKDUCKGO_URL: 'http://127.0.0.1:1/',
      SKILLYARD_BRAVE_URL: 'http://127.0.0.1:1/',
      SKILLYARD_SMTP_URL: 'smtps://127.0.0.1:1',
      SKILLYARD_IMAP_URL: 'imaps://127.0.0.1:1',
      SKILLYARD_PRICE_URL: 'http://127.0.0.1:1/',
      // Gives each of the tests' OAuth clients a limit of its own.
      SKILLYARD_TRUST_PROXY: 'true',
      SKILLYARD_DRAIN_MS: '2000',
      SKILLYARD_LEARN_MS: '1000',
      SKILLYARD_EXPIRY_MS: '2000',
      SKILLYARD_SANDBOX: hasDocker ? 'docker' : 'bubblewrap',
      SKILLYARD_BUILD_NETWORK: process.env.SKILLYARD_BUILD_NETWORK ?? 'host',
      ...JSON.parse(process.env.TEST_CLUSTER_SETTINGS ?? '{}'),
      ...settings,
    });
    writeFileSync(stack.logFile, '');
    await Promise.all([
      ...Array.from({ length: gateways }, () => stack.addGateway()),
      ...Array.from({ length: workers }, () => stack.addWorker()),
    ]);
    return stack;
  }

  async addGateway(settings: Env = {}) {
    const gateway = await this.spawn('gateway', settings);
    this.gateways.push(gateway);
    this.url = gateway.url;
    return gateway;
  }

  async addWorker(settings: Env = {}) {
    const worker = await this.spawn('worker', settings);
    this.workers.push(worker);
    return worker;
  }

  get operator() {
    return new Api(this.url, this.env.SKILLYARD_OPERATOR_KEY);
  }

  /** The admin of a new tenant. */
  async tenant() {
    const { id, adminKey } = await this.operator.ok('POST', '/v1/tenants', { slug: uniqueName() });
    return new Api(this.url, adminKey, id);
  }

  /** Runs SQL as the database's owner. */
  sql(text: string, values: unknown[] = []) {
    return query(this.env.SKILLYARD_DATABASE_URL!, text, values);
  }

  /** The logs of the stack's processes. Set TEST_LOG=1 to watch them live. */
  logs() {
    return readFileSync(this.logFile, 'utf8');
  }

  /** The label on the stack's containers and volumes. */
  async engineLabel() {
    const [{ id }] = await this.sql('SELECT id FROM installation');
    return `skillyard.install=${id}`;
  }

  /** Waits until a worker has said whether it has a sandbox. The first time, that builds the image. */
  async waitForSandboxStatus() {
    await until(() => /"sandbox (ready|unavailable)"/.test(this.logs()), 900_000);
  }

  /** Stops the stack and deletes its workspaces. To restart, stop the processes and add new processes. */
  async stop() {
    await Promise.all([...this.gateways, ...this.workers].map((service) => service.stop()));
    // A test may have taken the database away.
    const label = hasDocker && (await this.engineLabel().catch(() => undefined));
    if (label) await removeLabelled(label);
  }

  private get logFile() {
    return join(this.env.SKILLYARD_HOME!, 'test.log');
  }

  private spawn(app: string, settings: Env) {
    return startService(
      resolve(`dist/apps/${app}/src/main.js`),
      { ...process.env, ...this.env, ...settings },
      (line) => {
        appendFileSync(this.logFile, `${line}\n`);
        if (process.env.TEST_LOG || line.startsWith('{"level":"error"')) process.stderr.write(`${line}\n`);
      },
    );
  }
}
