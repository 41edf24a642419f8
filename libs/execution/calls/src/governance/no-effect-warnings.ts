import { Injectable } from '@nestjs/common';
import { Catalog, type CatalogTool } from '#execution/catalog';
import {
  isAbove,
  isMisspelling,
  normalizeToolName,
  normalizedToolNames,
  unknownNameWarning,
  type Key,
  type Policy,
  type Tenant,
} from '#shared/contracts';
import { SSO_EGRESS_SOURCE, Tenants } from '#security/identity';
import { Policies, PolicyEvaluator } from '#security/policy';
import { Vault } from '#security/vault';
import { checkHostPatterns } from '#platform/egress';
import { forEachPaced, mapPaced } from '#platform/process';
import { ApproverNames } from './approver-names.js';
import { checkPolicy, describeUnknownTool, filterByGlob } from './policy-checks.js';

const MAX_WARNINGS = 50;
/** Requesters other than tools that may be given private hosts. */
const OTHER_EGRESS_SOURCES = ['model', 'webhooks', SSO_EGRESS_SOURCE];

/** Collects warnings, taking the steps of a long check within the tenant's share of the event loop. */
async function collect(tenantId: string, steps: Iterable<string | undefined>): Promise<string[]> {
  const warnings: string[] = [];
  await forEachPaced(tenantId, steps, (warning) => !warning || warnings.push(warning) <= MAX_WARNINGS);
  return warnings.length > MAX_WARNINGS
    ? [...warnings.slice(0, MAX_WARNINGS), 'The rest was not checked.']
    : warnings;
}

function* checkTenant(
  { privateHosts, toolTiers }: Tenant,
  tools: CatalogTool[],
): Generator<string | undefined> {
  const sources = [...OTHER_EGRESS_SOURCES, ...tools];
  for (const { host, tools: globs } of privateHosts) {
    yield* checkHostPatterns('privateHosts', [host]);
    for (const glob of globs) {
      const isKnown = filterByGlob(sources, glob).length > 0;
      yield isKnown
        ? undefined
        : describeUnknownTool(`privateHosts, for ${host}`, glob, tools, OTHER_EGRESS_SOURCES);
    }
  }
  const keys = new Set(tools.flatMap(normalizedToolNames));
  for (const name of Object.keys(toolTiers))
    yield keys.has(normalizeToolName(name)) ? undefined : describeUnknownTool('toolTiers', name, tools);
}

/** Warns of settings that have no effect. Such settings are accepted, since their tools may be installed later. */
@Injectable()
export class NoEffectWarnings {
  constructor(
    private readonly catalog: Catalog,
    private readonly policies: Policies,
    private readonly approverNames: ApproverNames,
    private readonly tenants: Tenants,
    private readonly vault: Vault,
  ) {}

  async forPolicy(tenantId: string, policy: Policy): Promise<string[]> {
    const { callable: tools } = await this.catalog.forTenant(tenantId);
    const secrets = policy.rules.some((rule) => rule.secrets?.length)
      ? await this.vault.listNames(tenantId)
      : [];
    const context = {
      tools,
      secretNames: [...secrets],
      evaluator: new PolicyEvaluator(policy, 0, await this.tenants.get(tenantId)),
    };
    const approvers = await this.approverNames.check(tenantId, policy);
    return [
      ...(await collect(tenantId, checkPolicy(policy, context))),
      ...(await collect(tenantId, approvers)),
    ];
  }

  /** For a policy that is not saved, and so still names keys by name. */
  async forDraft(tenantId: string, draft: Policy): Promise<string[]> {
    return this.forPolicy(tenantId, await this.approverNames.resolve(tenantId, draft));
  }

  async forTenant(tenant: Tenant): Promise<string[]> {
    return collect(tenant.id, checkTenant(tenant, (await this.catalog.forTenant(tenant.id)).callable));
  }

  async forKey(
    tenantId: string,
    { tools: globs, maxTier, role }: Pick<Key, 'tools' | 'maxTier' | 'role'>,
  ): Promise<string[]> {
    if (!globs) return [];
    if (role === 'reviewer') return ['tools: a reviewer calls no tools, so the list has no effect.'];
    const [{ callable: tools }, evaluator] = await Promise.all([
      this.catalog.forTenant(tenantId),
      this.policies.evaluator(tenantId),
    ]);
    const tiers = new Map(
      await mapPaced(tenantId, tools, (tool) => [tool, evaluator.listedTier(tool)] as const),
    );
    const check = (glob: string): string | undefined => {
      const matched = filterByGlob(tools, glob);
      if (matched.length === 0) return describeUnknownTool('tools', glob, tools);
      if (matched.some((tool) => !isAbove(tiers.get(tool) ?? tool.tier, maxTier))) return undefined;
      return `tools: "${glob}" matches only tools above this key's maxTier, ${maxTier}, so it cannot call them.`;
    };
    return collect(tenantId, globs.values().map(check));
  }

  async forSecret(tenantId: string, name: string, hosts: string[]): Promise<string[]> {
    return [...(await this.forSecretName(tenantId, name)), ...checkHostPatterns('hosts', hosts)];
  }

  /** Only for a likely misspelling, since a secret is often set before its skill is installed. */
  private async forSecretName(tenantId: string, name: string): Promise<string[]> {
    const { skills, tools } = await this.catalog.forTenant(tenantId);
    const declarations = [
      ...skills.flatMap(({ skill }) => skill.secrets),
      ...tools.flatMap(({ secrets = [] }) => secrets),
    ];
    const declared = [...new Set(declarations.map((secret) => secret.name))];
    if (declared.includes(name) || !declared.some((known) => isMisspelling(name, known))) return [];
    return [unknownNameWarning('name', name, 'secret that an installed tool declares', declared)];
  }
}
