import { buffer } from 'node:stream/consumers';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Blobs } from '#platform/storage';
import { Runtimes, type Draft, type Runtime } from '#execution/calls';
import { readArchive } from '#execution/catalog';
import { Config } from '#platform/config';
import { codeBindingOf, Problem } from '#shared/contracts';
import { Tenants } from '#security/identity';
import { Errands } from '#platform/redis';
import { describeErrand, TEST_ERRAND, type Inspection } from './errands.js';

/** The worker's half of the `Inspector`: hands a skill that is not installed to its runtime. */
@Injectable()
export class Workbench implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly blobs: Blobs,
    private readonly errands: Errands,
    private readonly runtimes: Runtimes,
    private readonly tenants: Tenants,
  ) {}

  onApplicationBootstrap(): void {
    const { workerLanes } = this.config;
    for (const lane of workerLanes) {
      this.errands.serve(describeErrand(lane), async (inspection, signal) => {
        const draft = await this.draftOf(inspection, signal);
        const { skill, dependencies } = (await this.runtimeOf(draft)?.describe?.(draft)) ?? {
          skill: draft.skill,
        };
        const blob = { name: 'The archive of its dependencies' };
        return {
          skill,
          dependencies: dependencies && (await this.blobs.put(inspection.tenantId, blob, dependencies)),
        };
      });
    }
    if (!workerLanes.includes('sandbox')) return;
    this.errands.serve(TEST_ERRAND, async (inspection, signal) => {
      const draft = await this.draftOf(inspection, signal);
      const report = await this.runtimeOf(draft)?.test?.(draft);
      if (!report)
        throw new Problem('invalid_skill', `Tests cannot be run for a ${draft.skill.format} skill.`);
      return report;
    });
  }

  private runtimeOf({ skill }: Draft): Runtime | undefined {
    const binding = skill.discovery?.binding ?? codeBindingOf(skill);
    return binding && this.runtimes.of(binding);
  }

  private async draftOf({ tenantId, skill, archive }: Inspection, signal: AbortSignal): Promise<Draft> {
    const files = await readArchive(tenantId, await buffer(this.blobs.read(tenantId, archive)), this.config);
    return { tenant: await this.tenants.get(tenantId), skill, files, signal };
  }
}
