import { buffer } from 'node:stream/consumers';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Blobs } from '#platform/storage';
import { Runtimes, type CandidateSkill, type Runtime } from '#execution/calls';
import { readArchive } from '#execution/catalog';
import { Config } from '#platform/config';
import { findCodeBinding, Problem } from '#shared/contracts';
import { assertSkillFits } from '#shared/formats';
import { runPaced } from '#platform/process';
import { Tenants } from '#security/identity';
import { WorkerRpc } from '#platform/redis';
import { describeSkillMethod, TEST_SKILL, type Inspection } from './rpc-methods.js';
import { putSkill, readSkill } from './skill-blobs.js';

/** The worker's half of the `Inspector`: hands a skill that is not installed to its runtime. */
@Injectable()
export class InspectionServer implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly blobs: Blobs,
    private readonly rpc: WorkerRpc,
    private readonly runtimes: Runtimes,
    private readonly tenants: Tenants,
  ) {}

  onApplicationBootstrap(): void {
    const { workerLanes } = this.config;
    for (const lane of workerLanes) {
      this.rpc.serve(describeSkillMethod(lane), async (inspection, signal) => {
        const candidate = await this.loadCandidate(inspection, signal);
        const { skill, dependencies } = (await this.findRuntime(candidate)?.discover?.(candidate)) ?? {
          skill: candidate.skill,
        };
        await runPaced(inspection.tenantId, () => assertSkillFits(skill));
        const blob = { name: 'The archive of its dependencies' };
        return {
          skill: await putSkill(this.blobs, inspection.tenantId, skill),
          dependencies: dependencies && (await this.blobs.put(inspection.tenantId, blob, dependencies)),
        };
      });
    }
    if (!workerLanes.includes('sandbox')) return;
    this.rpc.serve(TEST_SKILL, async (inspection, signal) => {
      const candidate = await this.loadCandidate(inspection, signal);
      const report = await this.findRuntime(candidate)?.test?.(candidate);
      if (!report)
        throw new Problem('invalid_skill', `Tests cannot be run for a ${candidate.skill.format} skill.`);
      return report;
    });
  }

  private findRuntime({ skill }: CandidateSkill): Runtime | undefined {
    const binding = skill.discovery?.binding ?? findCodeBinding(skill);
    return binding && this.runtimes.forBinding(binding);
  }

  private async loadCandidate(
    { tenantId, skill: skillBlob, archive }: Inspection,
    signal: AbortSignal,
  ): Promise<CandidateSkill> {
    const files = await readArchive(tenantId, await buffer(this.blobs.read(tenantId, archive)), this.config);
    const skill = await readSkill(this.blobs, tenantId, skillBlob);
    return { tenant: await this.tenants.get(tenantId), skill, files, signal };
  }
}
