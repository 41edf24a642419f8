import { Controller, Get } from '@nestjs/common';
import { Config } from '#platform/config';
import {
  healthSchema,
  Problem,
  workerPageSchema,
  type Health,
  type Page,
  type WorkerInfo,
} from '#shared/contracts';
import { Readiness, WorkerRegistry } from '#platform/service';
import { Endpoint, OPERATOR } from '../http/endpoint.js';

@Controller()
export class HealthController {
  constructor(
    private readonly config: Config,
    private readonly readiness: Readiness,
    private readonly registry: WorkerRegistry,
  ) {}

  @Get('healthz')
  @Endpoint({ access: 'public', summary: 'The process is alive', reply: healthSchema })
  alive(): Health {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Endpoint({
    access: 'public',
    summary: 'Postgres and Redis answer and, under `serve`, the worker has started',
    errors: ['unavailable'],
    reply: healthSchema,
  })
  async ready(): Promise<Health> {
    await this.readiness.check();
    if (this.config.readyNeedsWorker && (await this.registry.workers()).length === 0)
      throw new Problem('unavailable', 'No worker has started yet.');
    return { status: 'ok' };
  }

  @Get('v1/workers')
  @Endpoint({ access: OPERATOR, summary: 'List the live workers', reply: workerPageSchema })
  async workers(): Promise<Page<WorkerInfo>> {
    return { items: await this.registry.workers(), nextCursor: null };
  }
}
