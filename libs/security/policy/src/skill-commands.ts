import { higherTier } from '#shared/contracts';
import { narrowByShell } from './call-permissions.js';
import type { PolicyRequest, PolicyEvaluation } from './policy-evaluator.js';

const STRICTNESS = ['allow', 'ask', 'deny'];

const SHELL: PolicyRequest['tool'] = {
  id: 'shell',
  name: 'shell',
  description: '',
  inputSchema: {},
  tier: 'RESTRICTED',
  lane: 'sandbox',
  binding: { runtime: 'builtin:shell' },
};

/** An instruction skill's `{command}` as a call of `shell`, which it must also pass as. Undefined for other calls. */
export function toShellRequest(request: PolicyRequest): PolicyRequest | undefined {
  const { command } = request.args;
  if (request.tool.binding.runtime !== 'script' || command === undefined) return undefined;
  return { ...request, tool: SHELL, args: { command } };
}

/** The stricter of a skill's own evaluation on its command and the evaluation for `shell`. */
export function combineEvaluations(own: PolicyEvaluation, shell: PolicyEvaluation): PolicyEvaluation {
  const rank = ({ decision }: PolicyEvaluation): number => STRICTNESS.indexOf(decision.effect);
  const { decision } = rank(shell) > rank(own) ? shell : own;
  const [approval, shellApproval] = [own, shell].flatMap((evaluation) => evaluation.decision.approval ?? []);
  return {
    tier: higherTier(own.tier, shell.tier),
    audited: own.audited || shell.audited,
    perHour: own.perHour,
    ownLimit: own.ownLimit,
    shellAllowance: shell,
    risk: shell.risk ?? own.risk,
    decision: { ...decision, approval, shellApproval, ...narrowByShell(own.decision, shell.decision) },
  };
}
