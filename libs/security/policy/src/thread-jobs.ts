import {
  invalid,
  Problem,
  type FieldIssue,
  type Policy,
  type Risk,
  type Rule,
  type Tier,
  type Tool,
  type JsonObject,
} from '#shared/contracts';
import { OverrunError, runChargedToTenant, runInlineFirst, type JobFor } from '#platform/process';
import { assertRedactCompiles } from '#security/vault';
import {
  areQuick,
  areSmall,
  assertConditionsCompile,
  findMatch,
  type ConditionMatch,
  type ConditionVariables,
} from './condition.js';
import { assessCall, needsSourceAnalysis, UNREADABLE_RISK } from './risk/assess.js';

const CONDITIONS = 'dist/libs/security/policy/src/condition.js';
const CHECK_MS = 1000;

const MATCH: JobFor<typeof findMatch> = {
  module: CONDITIONS,
  name: 'findMatch',
  timeoutMs: CHECK_MS,
  isJson: true,
};
const COMPILE: JobFor<typeof assertConditionsCompile> = {
  module: CONDITIONS,
  name: 'assertConditionsCompile',
  timeoutMs: 5000,
};
const ASSESS: JobFor<typeof assessCall> = {
  module: 'dist/libs/security/policy/src/risk/assess.js',
  name: 'assessCall',
  timeoutMs: CHECK_MS,
};

/**
 * A single deadline covers all of a call's conditions. Past the deadline, or if the variables cannot be built, the
 * first condition is reported as failed.
 */
export async function matchConditions(
  tenantId: string,
  sources: string[],
  buildVariables: () => ConditionVariables,
): Promise<ConditionMatch | undefined> {
  let variables: ConditionVariables;
  try {
    variables = buildVariables();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { position: 0, error: error.message.replace(/\.$/, '') };
  }
  // A deadline starts a thread, which costs as much as the rest of a call's admission.
  if (areQuick(sources) && runChargedToTenant(tenantId, () => areSmall(variables)))
    return runChargedToTenant(tenantId, () => findMatch({ sources, variables }));
  try {
    return await runInlineFirst(MATCH, findMatch, tenantId, { sources, variables });
  } catch (error) {
    if (!(error instanceof OverrunError)) throw error;
    const later = sources.length > 1 ? ', with the conditions after it' : '';
    return { position: 0, error: error.message + later };
  }
}

function listIdleFields({ effect, approval, per, perHour }: Rule, index: number): FieldIssue[] {
  return [
    ...(approval && effect !== 'ask'
      ? [{ path: `rules.${index}.approval`, message: 'needs the effect "ask"' }]
      : []),
    ...(per && !perHour ? [{ path: `rules.${index}.per`, message: 'needs perHour' }] : []),
  ];
}

export async function assertPolicyCompiles(tenantId: string, { rules, redact }: Policy): Promise<void> {
  const issues = rules.flatMap(listIdleFields);
  if (issues.length > 0) throw invalid('invalid_policy', 'Bad policy', issues);
  if (redact) await assertRedactCompiles(tenantId, redact);
  const sources = rules.map(({ when }) => when);
  try {
    await runInlineFirst(COMPILE, assertConditionsCompile, tenantId, sources);
  } catch (error) {
    if (!(error instanceof OverrunError)) throw error;
    throw new Problem('invalid_policy', `The conditions are too costly to compile. ${error.message}.`);
  }
}

/** A short command can be made to cost any amount of reading. */
export async function checkRisk(
  tenantId: string,
  { binding }: Tool,
  tier: Tier,
  args: JsonObject,
): Promise<Risk> {
  const call = { binding, tier, args };
  if (!needsSourceAnalysis(binding)) return assessCall(call);
  try {
    return await runInlineFirst(ASSESS, assessCall, tenantId, call);
  } catch (error) {
    if (!(error instanceof OverrunError)) throw error;
    return UNREADABLE_RISK;
  }
}
