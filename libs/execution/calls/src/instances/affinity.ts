import { digestJson } from '#shared/audit-chain';
import { isMcpBinding, normalizeToolName } from '#shared/contracts';
import { privateHostsFor } from '#security/identity';
import type { AdmittedCall } from '../admission/new-call.js';
import type { CallRow } from '../store/call-row.js';

type Affinity = Pick<CallRow, 'affinity' | 'overlap'>;

const NONE: Affinity = { affinity: null, overlap: null };

/** Which instance a call runs in. Calls of one instance run at once only if they have the same `overlap`. */
export function findAffinity({
  principal,
  tenant,
  tool,
  args,
  user,
  request,
  evaluation,
}: AdmittedCall): Affinity {
  const { binding, source, instanceArgument } = tool;
  const { session, dryRun } = request;
  if (dryRun) return NONE;
  if (instanceArgument && args[instanceArgument] !== undefined)
    return { affinity: digestJson([tool.name, user, args[instanceArgument]]), overlap: null };
  if (!source || !isMcpBinding(binding)) return NONE;
  const connector = [binding.runtime, normalizeToolName(source.skill.name), user];
  if (binding.runtime === 'mcp') {
    const hasSession = session !== undefined && binding.transport !== 'stateless';
    return hasSession ? { affinity: digestJson([...connector, session]), overlap: source.digest } : NONE;
  }
  // A process cannot tell its calls apart, so those that share it must have the same rights.
  const { hosts, tcp } = evaluation.decision;
  const grants = [hosts, tcp, privateHostsFor(tenant, tool)];
  // An approval may narrow the grants.
  const isHeld = evaluation.decision.effect === 'ask';
  return {
    affinity: digestJson(connector),
    overlap: isHeld ? null : digestJson([source.digest, principal.keyId, session, grants]),
  };
}
