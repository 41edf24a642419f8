import 'reflect-metadata';
import { Module, type DynamicModule, type INestApplicationContext, type LoggerService } from '@nestjs/common';
import { checkVariableNames, Config, loadConfig, required } from '#platform/config';
import { errorMessage } from '#shared/contracts';
import { assertRowSecurity, assertSessionsAreKept, Database, migrate } from '#platform/database';
import { checkHostPatterns } from '#platform/egress';
import {
  Bus,
  Caches,
  CallQueues,
  WorkerRpc,
  OutputLog,
  RedisConnection,
  RollingLimits,
} from '#platform/redis';
import { Lifecycle } from '#platform/process';
import { log, serveMetrics, startTracing } from '#platform/telemetry';
import { Readiness } from './readiness.js';
import { WorkerRegistry } from './worker-registry.js';

/** Beyond the drain, how long stopping may take before the process just ends. */
const STOP_SLACK_MS = 15_000;

const STORES = [
  RedisConnection,
  Bus,
  Caches,
  CallQueues,
  WorkerRpc,
  OutputLog,
  RollingLimits,
  Readiness,
  WorkerRegistry,
];

@Module({})
class StoresModule {}

const nestLogger: LoggerService = {
  log: () => undefined,
  warn: (message: unknown) => log.warn(errorMessage(message)),
  error: (message: unknown) => log.error(errorMessage(message)),
};

export interface ServiceContext {
  config: Config;
  lifecycle: Lifecycle;
  /** Settings, lifecycle and stores, which every module may inject without importing anything. */
  stores: DynamicModule;
  nestOptions: { logger: LoggerService; abortOnError: false };
}

interface StartedService {
  app: INestApplicationContext;
  /** The fields to log and to send to a supervising parent. */
  ready: object;
}

/** Runs a server process: configuration, stores, metrics and shutdown. */
export async function runService(
  name: string,
  start: (context: ServiceContext) => Promise<StartedService>,
): Promise<void> {
  const lifecycle = new Lifecycle();
  try {
    const config = loadConfig();
    log.level = config.logLevel;
    log.setBindings({ service: name });
    const hostWarnings = checkHostPatterns('SKILLYARD_EGRESS_ALLOW', config.egressAllow);
    for (const warning of [...checkVariableNames(), ...hostWarnings]) log.warn(warning);
    lifecycle.onStop('telemetry', await startTracing(`skillyard-${name}`));
    await assertSessionsAreKept(required(config, 'databaseUrl'));
    await migrate(required(config, 'databaseUrl'));
    const database = new Database(config, lifecycle);
    await assertRowSecurity(database.inTenant.bind(database));
    const stores: DynamicModule = {
      module: StoresModule,
      global: true,
      providers: [
        { provide: Config, useValue: config },
        { provide: Lifecycle, useValue: lifecycle },
        { provide: Database, useValue: database },
        ...STORES,
      ],
      exports: [Config, Lifecycle, Database, ...STORES],
    };
    const { app, ready } = await start({
      config,
      lifecycle,
      stores,
      nestOptions: { logger: nestLogger, abortOnError: false },
    });
    const { metricsHost, metricsPort } = config;
    if (metricsPort !== undefined) {
      const readiness = app.get(Readiness);
      const metrics = await serveMetrics(metricsHost, metricsPort, () => readiness.check());
      lifecycle.onStop('telemetry', () => metrics.close());
      log.info({ metricsPort: metrics.port }, 'serving metrics');
    }
    const stop = (): void => {
      if (lifecycle.stopping.aborted) return;
      log.info('stopping');
      setTimeout(() => {
        log.error({ phase: lifecycle.phase }, 'stopping took too long');
        process.exit(1);
      }, config.drainMs + STOP_SLACK_MS);
      void lifecycle.stop().then(() => process.exit(0));
    };
    for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, stop);
    process.on('unhandledRejection', (err) => log.error({ err }, 'unhandled rejection'));
    log.info(ready, 'ready');
    process.send?.(ready);
  } catch (err) {
    log.fatal({ err }, errorMessage(err));
    process.exit(1);
  }
}
