import {
  compileToolGlob,
  higherTier,
  masksAnything,
  isAbove,
  Problem,
  TIER_DEFAULTS,
  TIERS,
  normalizeToolName,
  normalizedToolNames,
  type Decision,
  type Policy,
  type Principal,
  type Risk,
  type Rule,
  type TenantSettings,
  type Tier,
  type TierDefaults,
  type TierRules,
  type ToolMatcher,
  type ToolRef,
} from '#shared/contracts';
import { runPaced } from '#platform/process';
import { mayUseTool, resolveRightsForTool } from '#security/identity';
import { buildConditionVariables, type ToolWithSource, type PolicyRequest } from './condition-variables.js';
import { findCallPermissions, type CallPermissions } from './call-permissions.js';
import { checkRisk, matchConditions } from './thread-jobs.js';
import { combineEvaluations, toShellRequest } from './skill-commands.js';

export type { PolicyRequest };

/** An hourly limit that each user or key has to itself. */
export interface PerCallerLimit {
  per: NonNullable<Rule['per']>;
  holder: string;
  perHour: number;
}

export interface HourlyAllowance {
  /** The limit that the whole tenant shares. */
  perHour: number | null;
  ownLimit?: PerCallerLimit;
}

export interface PolicyEvaluation extends HourlyAllowance {
  tier: Tier;
  audited: boolean;
  /** For a skill's command: the limits of `shell`, which it counts against too. */
  shellAllowance?: HourlyAllowance;
  risk: Risk | null;
  decision: Decision;
}

interface NumberedRule extends Rule {
  index: number;
  matches: ToolMatcher;
}

function lowest(...limits: (number | null | undefined)[]): number | null {
  const set = limits.filter((limit) => limit != null);
  return set.length > 0 ? Math.min(...set) : null;
}

/** A person's grants and a key's sub-agents share its limit, or making more of them would get round it. */
function findOwnLimit(
  { principal, user }: PolicyRequest,
  { per, perHour }: Partial<Rule> = {},
): PerCallerLimit | undefined {
  if (!per || !perHour) return undefined;
  const holder =
    per === 'user' ? (user ?? '') : (principal.person?.id ?? (principal.root ?? principal).keyId);
  return { per, holder, perHour };
}

const findSharedLimit = (rule?: Rule): number | undefined => (rule?.per ? undefined : rule?.perHour);

const VERBS = { allow: 'allows', ask: 'asks for approval of', deny: 'denies' };

function decideEffect(
  { name, asks }: ToolWithSource,
  risk: Risk | null,
  rule?: NumberedRule,
): Pick<Decision, 'effect' | 'reason'> {
  if (rule?.effect && !(rule.effect === 'allow' && asks === 'always')) {
    return {
      effect: rule.effect,
      reason: rule.reason ?? `Policy rule ${rule.index + 1} ${VERBS[rule.effect]} this call of ${name}.`,
    };
  }
  if (asks) return { effect: 'ask', reason: `${name} needs approval.` };
  if (risk?.level === 'high') return { effect: 'ask', reason: 'High-risk calls need approval.' };
  return { effect: 'allow', reason: 'Allowed by default.' };
}

/** Evaluates a version of a tenant's policy on top of the operator's settings, which the tenant can only tighten. */
export class PolicyEvaluator {
  /** The rules of each tier before the policy tightens them. */
  readonly defaults: TierDefaults;
  /** This version, if its `redact` masks anything. */
  readonly redactVersion: number | null;
  private readonly rules: NumberedRule[];
  private readonly toolTiers: Map<string, Tier>;

  constructor(
    private readonly policy: Policy,
    readonly version: number,
    operator: Pick<TenantSettings, 'tiers' | 'toolTiers'>,
  ) {
    this.defaults = Object.fromEntries(
      TIERS.map((tier) => [tier, { ...TIER_DEFAULTS[tier], ...operator.tiers[tier] }]),
    ) as TierDefaults;
    this.redactVersion = masksAnything(policy.redact) ? version : null;
    this.rules = policy.rules.map((rule, index) => ({ ...rule, index, matches: compileToolGlob(rule.tool) }));
    this.toolTiers = new Map(
      Object.entries(operator.toolTiers).map(([name, tier]) => [normalizeToolName(name), tier]),
    );
  }

  /** Whether the key's own rights let it call the tool, whatever the arguments. */
  isWithinRights(principal: Principal, tool: ToolWithSource): boolean {
    const rights = resolveRightsForTool(principal, tool);
    return mayUseTool(rights, tool) && !isAbove(this.baseTier(tool), rights.maxTier);
  }

  async decide(policyRequest: PolicyRequest): Promise<PolicyEvaluation> {
    const own = await this.decideAlone(policyRequest);
    const asShell = toShellRequest(policyRequest);
    if (!asShell) return own;
    const shell = await this.decideAlone(asShell);
    const combine = (): PolicyEvaluation => combineEvaluations(own, shell);
    return own.decision.tcp ? runPaced(policyRequest.principal.tenantId, combine) : combine();
  }

  /** A call beyond the key's rights is refused anyway, so no condition or risk check is run for it. */
  private async decideAlone(policyRequest: PolicyRequest): Promise<PolicyEvaluation> {
    const { principal, tool, args } = policyRequest;
    const isWithinRights = this.isWithinRights(principal, tool);
    const rule = isWithinRights ? await this.match(policyRequest) : undefined;
    const tier = higherTier(this.baseTier(tool), rule?.tier ?? 'SAFE');
    const { audited, riskCheck, perHour } = this.tierRules(tier);
    const isChecked = riskCheck && isWithinRights && !isAbove(tier, principal.maxTier);
    const risk = isChecked ? await checkRisk(principal.tenantId, tool, tier, args) : null;
    const tcp = tool.source?.skill.tcp;
    const findPermissions = (): CallPermissions => findCallPermissions(tool, tcp, rule);
    return {
      tier,
      audited,
      perHour: lowest(perHour, findSharedLimit(rule)),
      ownLimit: findOwnLimit(policyRequest, rule),
      risk,
      decision: {
        ...decideEffect(tool, risk, rule),
        rule: rule?.index ?? null,
        policyVersion: this.version,
        approval: rule?.approval,
        ...(tcp && rule?.hosts ? await runPaced(principal.tenantId, findPermissions) : findPermissions()),
      },
    };
  }

  /** A tool's tier as far as it can be told without a call; undefined if every call of it is denied. */
  listedTier(tool: ToolWithSource): Tier | undefined {
    const keys = normalizedToolNames(tool);
    const first = this.rules.find(({ matches }) => matches(keys));
    const always = first?.when ? undefined : first;
    return always?.effect === 'deny' ? undefined : higherTier(this.baseTier(tool), always?.tier ?? 'SAFE');
  }

  /** The lowest hourly limit that a call of the tool at one of these tiers can meet. */
  tightestLimit(tool: ToolRef, tiers: Tier[]): number | null {
    const limits: (number | null | undefined)[] = tiers.map((tier) => this.tierRules(tier).perHour);
    const keys = normalizedToolNames(tool);
    for (const rule of this.rules.filter(({ matches }) => matches(keys))) {
      limits.push(findSharedLimit(rule));
      if (!rule.when) break;
    }
    return lowest(...limits);
  }

  /** Refuses a policy that tries to loosen the operator's settings, which would otherwise be ignored silently. */
  assertTightens(findTool: (name: string) => ToolWithSource | undefined): void {
    const refuse = (field: string, fault: string): never => {
      const message = `${fault}. A policy may tighten the defaults; only the operator may loosen them.`;
      const path = field.replace(/\[(\d+)]/, '.$1');
      throw new Problem('forbidden', `${field} ${message}`, { issues: [{ path, message }] });
    };
    for (const tier of TIERS) {
      const effective = this.tierRules(tier);
      for (const [name, value] of Object.entries(this.policy.tiers[tier] ?? {})) {
        if (effective[name as keyof TierRules] !== value)
          refuse(`tiers.${tier}.${name}`, 'is looser than the default');
      }
    }
    for (const rule of this.rules) {
      const tool = findTool(rule.tool);
      if (!tool) continue;
      const tier = higherTier(this.baseTier(tool), rule.tier ?? 'SAFE');
      if (rule.tier && rule.tier !== tier)
        refuse(`rules[${rule.index}].tier`, `would lower ${tool.name} from ${tier}`);
      const { perHour } = this.tierRules(tier);
      if (perHour !== null && (rule.perHour ?? 0) > perHour)
        refuse(`rules[${rule.index}].perHour`, `is over the ${perHour} of ${tier}`);
    }
  }

  /** A tool's tier before any rule raises it. */
  baseTier(tool: ToolWithSource): Tier {
    return normalizedToolNames(tool).flatMap((key) => this.toolTiers.get(key) ?? [])[0] ?? tool.tier;
  }

  tierRules(tier: Tier): TierRules {
    const base = this.defaults[tier];
    const own = this.policy.tiers[tier];
    return {
      audited: base.audited || own?.audited === true,
      riskCheck: base.riskCheck || own?.riskCheck === true,
      perHour: lowest(base.perHour, own?.perHour),
    };
  }

  private async match(policyRequest: PolicyRequest): Promise<NumberedRule | undefined> {
    const { tool, principal } = policyRequest;
    const keys = normalizedToolNames(tool);
    const conditional: NumberedRule[] = [];
    let fallback: NumberedRule | undefined;
    for (const rule of this.rules) {
      if (!rule.matches(keys)) continue;
      if (!rule.when) {
        fallback = rule;
        break;
      }
      conditional.push(rule);
    }
    if (conditional.length === 0) return fallback;
    const sources = conditional.flatMap(({ when }) => when ?? []);
    const match = await matchConditions(principal.tenantId, sources, () =>
      buildConditionVariables(policyRequest, this.baseTier(tool)),
    );
    const rule = match && conditional[match.position];
    if (!rule || match.error === undefined) return rule ?? fallback;
    const reason = `Policy rule ${rule.index + 1} could not be evaluated, so the call is denied: ${match.error}.`;
    return { ...rule, effect: 'deny', reason };
  }
}
