import { Injectable } from '@nestjs/common';
import { Catalog, nearestNames, SkillStore } from '#execution/catalog';
import {
  PLATFORM_TENANT,
  type Bundle,
  type DraftDetail,
  type DraftInfo,
  type SequenceBinding,
  type Skill,
} from '#shared/contracts';
import { mapPaced } from '#platform/process';
import { Policies } from '#security/policy';

/** Checks the steps of a sequence, drafted or being installed, against the tenant's tools and policy as they are now. */
@Injectable()
export class DraftSteps {
  constructor(
    private readonly catalog: Catalog,
    private readonly store: SkillStore,
    private readonly policies: Policies,
  ) {}

  async check(
    tenantId: string,
    { format }: DraftInfo,
    files: Bundle,
  ): Promise<Pick<DraftDetail, 'steps' | 'warnings'>> {
    if (format !== 'sequence' || files.size === 0) return { steps: [], warnings: [] };
    return this.checkSkill(tenantId, (await this.store.read(tenantId, files)).skill);
  }

  async checkSkill(tenantId: string, skill: Skill): Promise<Pick<DraftDetail, 'steps' | 'warnings'>> {
    if (skill.format !== 'sequence') return { steps: [], warnings: [] };
    const [index, evaluator] = await Promise.all([
      this.catalog.forTenant(tenantId),
      // A shared skill runs under each tenant's own policy.
      tenantId === PLATFORM_TENANT ? undefined : this.policies.evaluator(tenantId),
    ]);
    const warnings: string[] = [];
    const written = skill.tools.flatMap(({ binding }) => (binding as SequenceBinding).steps);
    const steps = await mapPaced(tenantId, [...written.entries()], ([position, { tool: name }]) => {
      const tool = index.find(name);
      const tier = tool && (evaluator ? evaluator.listedTier(tool) : tool.tier);
      const step = `Step ${position + 1} will fail: ${name}`;
      if (!tool) {
        const nearest = nearestNames(index.callable, name).join(', ');
        warnings.push(
          `${step} is not installed, or is disabled.${nearest && ` The nearest are: ${nearest}.`}`,
        );
      } else if (!tier) warnings.push(`${step} is denied by the policy.`);
      else if (tool.unavailable) warnings.push(`${step} is unavailable. ${tool.unavailable}`);
      return { tool: name, tier: tier ?? tool?.tier ?? null };
    });
    return { steps, warnings };
  }
}
