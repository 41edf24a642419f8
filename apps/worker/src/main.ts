import { NestFactory } from '@nestjs/core';
import { runService } from '#service';
import { WorkerModule } from './worker.module.js';

await runService('worker', async ({ config, stores, nestOptions }) => {
  await NestFactory.createApplicationContext({ module: WorkerModule, imports: [stores] }, nestOptions);
  return { lanes: config.workerLanes, tiers: config.workerTiers };
});
