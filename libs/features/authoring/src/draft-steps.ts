import { Injectable } from '@nestjs/common';
import { Catalog, SkillStore } from '#execution/catalog';
import type { Bundle, DraftDetail, DraftInfo, SequenceBinding } from '#shared/contracts';
import { Policies } from '#security/policy';

/** Checks the steps of a drafted sequence against the tenant's tools and policy as they are now. */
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
    const [{ skill }, index, evaluator] = await Promise.all([
      this.store.read(tenantId, files),
      this.catalog.forTenant(tenantId),
      this.policies.evaluator(tenantId),
    ]);
    const warnings: string[] = [];
    const steps = skill.tools
      .flatMap(({ binding }) => (binding as SequenceBinding).steps)
      .map(({ tool: name }, position) => {
        const tool = index.find(name);
        const tier = tool && evaluator.listedTier(tool);
        const step = `Step ${position + 1} will fail: ${name}`;
        if (!tool) warnings.push(`${step} is not installed, or is disabled.`);
        else if (!tier) warnings.push(`${step} is denied by the policy.`);
        else if (tool.unavailable) warnings.push(`${step} is unavailable. ${tool.unavailable}`);
        return { tool: name, tier: tier ?? tool?.tier ?? null };
      });
    return { steps, warnings };
  }
}
