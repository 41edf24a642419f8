import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Catalog, type CatalogTool } from '#execution/catalog';
import {
  compileToolGlob,
  isAbove,
  isMisspelling,
  asObject,
  normalizeToolName,
  normalizedToolNames,
  unknownNameWarning,
  type Key,
  type Policy,
  type Rule,
  type Tenant,
  type ToolRef,
} from '#shared/contracts';
import { SSO_EGRESS_SOURCE } from '#security/identity';
import { findCallPermissions, Policies } from '#security/policy';
import { mapPaced } from '#platform/process';
import { ApproverNames } from './approver-names.js';

const MAX_WARNINGS = 50;
/** Requesters other than tools that may be given private hosts. */
const OTHER_EGRESS_SOURCES = ['model', 'webhooks', SSO_EGRESS_SOURCE];

/** Collects warnings, and lets other work run between the steps of a long check. */
async function collect(steps: Iterable<string | undefined>): Promise<string[]> {
  const warnings: string[] = [];
  for (const warning of steps) {
    if (warnings.length === MAX_WARNINGS) return [...warnings, 'The rest was not checked.'];
    if (warning) warnings.push(warning);
    await nextTurn();
  }
  return warnings;
}

function filterByGlob<Tool extends ToolRef>(tools: Tool[], glob: string): Tool[] {
  const matches = compileToolGlob(glob);
  return tools.filter((tool) => matches(normalizedToolNames(tool)));
}

function describeUnknownTool(
  where: string,
  glob: string,
  tools: CatalogTool[],
  others: string[] = [],
): string {
  return unknownNameWarning(where, glob, 'installed tool', [...tools.map(({ name }) => name), ...others]);
}

/** The arguments that a condition reads and none of the rule's tools declares. */
function* checkCondition(where: string, { when = '' }: Rule, tools: CatalogTool[]): Generator<string> {
  const code = when.replace(/"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?/g, '""');
  const read = new Set(code.match(/(?<=(?<![\w.])args\.)\w+\b(?!\s*\()/g));
  const isOpen = ({ inputSchema }: CatalogTool): boolean =>
    Boolean(inputSchema.additionalProperties) || !inputSchema.properties;
  if (read.size === 0 || tools.some(isOpen)) return;
  const declared = new Set(tools.flatMap(({ inputSchema }) => Object.keys(asObject(inputSchema.properties))));
  for (const name of read.difference(declared))
    yield unknownNameWarning(where, name, "argument of the rule's tools", [...declared]);
}

function* checkGrants(where: string, rule: Rule, tools: CatalogTool[]): Generator<string> {
  const grants = tools.map((tool) => findCallPermissions(tool, undefined, rule));
  if (rule.tcp?.length && !grants.some(({ tcp }) => tcp))
    yield `${where}.tcp has no effect: none of the rule's tools runs in a sandbox.`;
  if (rule.secrets?.length && !grants.some(({ secrets }) => secrets))
    yield `${where}.secrets has no effect: it is for shell and python_exec. A skill gets the secrets that it declares.`;
}

function* checkRules(rules: Rule[], tools: CatalogTool[]): Generator<string | undefined> {
  const decidedBy = new Map<CatalogTool, number>();
  for (const [index, rule] of rules.entries()) {
    const matched = filterByGlob(tools, rule.tool);
    const [first] = matched;
    if (!first) yield describeUnknownTool(`rules[${index}].tool`, rule.tool, tools);
    else if (matched.every((tool) => decidedBy.has(tool)))
      yield `rules[${index}] is never reached: earlier rules with no condition, such as rules[${decidedBy.get(first) ?? 0}], match all of its tools.`;
    else {
      yield* checkCondition(`rules[${index}].when`, rule, matched);
      yield* checkGrants(`rules[${index}]`, rule, matched);
    }
    for (const tool of rule.when === undefined ? matched : [])
      if (!decidedBy.has(tool)) decidedBy.set(tool, index);
    yield undefined;
  }
}

function* checkTenant(
  { privateHosts, toolTiers }: Tenant,
  tools: CatalogTool[],
): Generator<string | undefined> {
  const sources = [...OTHER_EGRESS_SOURCES, ...tools];
  for (const { host, tools: globs } of privateHosts) {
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
  ) {}

  async forPolicy(tenantId: string, policy: Policy): Promise<string[]> {
    const { callable: tools } = await this.catalog.forTenant(tenantId);
    const approvers = await this.approverNames.check(tenantId, policy);
    return [...(await collect(checkRules(policy.rules, tools))), ...(await collect(approvers))];
  }

  /** For a policy that is not saved, and so still names keys by name. */
  async forDraft(tenantId: string, draft: Policy): Promise<string[]> {
    return this.forPolicy(tenantId, await this.approverNames.resolve(tenantId, draft));
  }

  async forTenant(tenant: Tenant): Promise<string[]> {
    return collect(checkTenant(tenant, (await this.catalog.forTenant(tenant.id)).callable));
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
    return collect(globs.values().map(check));
  }

  /** Only for a likely misspelling, since a secret is often set before its skill is installed. */
  async forSecret(tenantId: string, name: string): Promise<string[]> {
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
