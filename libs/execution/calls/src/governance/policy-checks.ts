import type { CatalogTool } from '#execution/catalog';
import {
  compileToolGlob,
  higherTier,
  isAbove,
  isMisspelling,
  normalizedToolNames,
  unknownNameWarning,
  type Policy,
  type Rule,
  type ToolRef,
} from '#shared/contracts';
import { checkHostPatterns } from '#platform/egress';
import { findCallPermissions, type PolicyEvaluator } from '#security/policy';
import { checkArgumentPath } from './argument-checks.js';
import { checkCondition } from './condition-checks.js';

/** What a policy's names are looked up in. */
interface PolicyContext {
  tools: CatalogTool[];
  secretNames: string[];
  evaluator: PolicyEvaluator;
}

export function filterByGlob<Tool extends ToolRef>(tools: Tool[], glob: string): Tool[] {
  const matches = compileToolGlob(glob);
  return tools.filter((tool) => matches(normalizedToolNames(tool)));
}

export function describeUnknownTool(
  where: string,
  glob: string,
  tools: CatalogTool[],
  others: string[] = [],
): string {
  return unknownNameWarning(where, glob, 'installed tool', [...tools.map(({ name }) => name), ...others]);
}

function* checkGrants(
  where: string,
  rule: Rule,
  tools: CatalogTool[],
  secretNames: string[],
): Generator<string> {
  const grants = tools.map((tool) => findCallPermissions(tool, undefined, rule));
  if (tools.every(({ resumable }) => resumable)) {
    for (const field of [rule.hosts && 'hosts', rule.tcp?.length && 'tcp'].filter(Boolean))
      yield `${where}.${String(field)} has no effect: the rule's tools work through calls of other tools, which it does not cover. Put it on the tools that they call.`;
  } else if (rule.tcp?.length && !grants.some(({ tcp }) => tcp))
    yield `${where}.tcp has no effect: none of the rule's tools runs in a sandbox.`;
  if (rule.secrets?.length && !grants.some(({ secrets }) => secrets))
    yield `${where}.secrets has no effect: it is for shell and python_exec. A skill gets the secrets that it declares.`;
  else yield* checkSecrets(`${where}.secrets`, rule, secretNames);
}

function* checkSecrets(where: string, { secrets = [] }: Rule, stored: string[]): Generator<string> {
  for (const name of secrets.filter((secret) => !stored.includes(secret))) {
    // A reviewer reads these warnings too, and may not list the secrets.
    const similar = stored.filter((known) => isMisspelling(name, known));
    yield unknownNameWarning(where, name, 'secret that is set', similar);
  }
}

/** A glob may span tools of several tiers, so a value that tightens any of them has an effect. */
function* checkLimits(
  where: string,
  { tier, perHour }: Rule,
  tools: CatalogTool[],
  evaluator: PolicyEvaluator,
): Generator<string> {
  const tiers = [...new Set(tools.map((tool) => evaluator.baseTier(tool)))];
  if (tier && !tiers.some((base) => isAbove(tier, base)) && tiers.some((base) => isAbove(base, tier)))
    yield `${where}.tier has no effect: a rule can only raise a tier, and its tools are ${tiers.join(' or ')}.`;
  const limits = tiers.map(
    (base) => evaluator.tierRules(higherTier(base, tier ?? 'SAFE')).perHour ?? Infinity,
  );
  if (perHour && perHour >= Math.max(...limits) && perHour > Math.min(...limits))
    yield `${where}.perHour has no effect: a rule can only lower a limit, and its tools' tiers allow at most ${Math.max(...limits)}.`;
}

function* checkRules(
  rules: Rule[],
  { tools, secretNames, evaluator }: PolicyContext,
): Generator<string | undefined> {
  const decidedBy = new Map<CatalogTool, number>();
  for (const [index, rule] of rules.entries()) {
    const matched = filterByGlob(tools, rule.tool);
    const [first] = matched;
    if (!first) yield describeUnknownTool(`rules[${index}].tool`, rule.tool, tools);
    else if (matched.every((tool) => decidedBy.has(tool)))
      yield `rules[${index}] is never reached: earlier rules with no condition, such as rules[${decidedBy.get(first) ?? 0}], match all of its tools.`;
    else {
      if (rule.when) yield* checkCondition(`rules[${index}].when`, rule.when, matched);
      yield* checkGrants(`rules[${index}]`, rule, matched, secretNames);
      yield* checkLimits(`rules[${index}]`, rule, matched, evaluator);
    }
    yield* checkHostPatterns(`rules[${index}].hosts`, rule.hosts);
    for (const tool of rule.when === undefined ? matched : [])
      if (!decidedBy.has(tool)) decidedBy.set(tool, index);
    yield undefined;
  }
}

/** A step for each part of the policy, with its warning if it has one. */
export function* checkPolicy(
  { rules, redact }: Policy,
  context: PolicyContext,
): Generator<string | undefined> {
  yield* checkRules(rules, context);
  for (const [index, path] of (redact?.paths ?? []).entries()) {
    const [root, ...names] = path.split(/[.[\]]+/).filter(Boolean);
    // Results have no schema to check a path against.
    if (root === 'args')
      yield yield* checkArgumentPath(`redact.paths[${index}]`, names, context.tools, 'an installed tool');
  }
}
