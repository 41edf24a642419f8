import { NestFactory } from '@nestjs/core';
import { runService } from '#platform/service';
import { WorkerModule } from './worker.module.js';

await runService('worker', async ({ config, stores, nestOptions }) => {
  const app = await NestFactory.createApplicationContext(
    { module: WorkerModule, imports: [stores] },
    nestOptions,
  );
  return { app, ready: { lanes: config.workerLanes, tiers: config.workerTiers } };
});
