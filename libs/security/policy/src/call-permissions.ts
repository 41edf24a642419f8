import type { Decision, Rule, Tool } from '#shared/contracts';
import { matchesAnyHost, parseAddress } from '#platform/egress';
import { COMMAND_RUNTIMES } from './command-runtimes.js';

/** What a decision lets a call reach and use. */
export type CallPermissions = Pick<Decision, 'hosts' | 'tcp' | 'secrets'>;

/** For a skill's addresses, those within the hosts that they were last compared with. */
const lastKept = new WeakMap<string[], { hosts: string[]; kept: string[] }>();

function keepWithinHosts(tcp?: string[], hosts?: string[]): string[] | undefined {
  if (!tcp || !hosts) return tcp;
  const last = lastKept.get(tcp);
  if (last?.hosts === hosts) return last.kept;
  const kept = tcp.filter((address) => matchesAnyHost(hosts, parseAddress(address)));
  lastKept.set(tcp, { hosts, kept });
  return kept;
}

/** A rule's `tcp` stands in place of the addresses that the skill asked for, and a rule's `hosts` narrows those. */
export function findCallPermissions(
  { lane, binding }: Tool,
  skillTcp?: string[],
  rule?: Rule,
): CallPermissions {
  return {
    hosts: rule?.hosts,
    tcp: lane === 'sandbox' ? (rule?.tcp ?? keepWithinHosts(skillTcp, rule?.hosts)) : undefined,
    secrets: COMMAND_RUNTIMES.includes(binding.runtime) ? rule?.secrets : undefined,
  };
}

/** Patterns are compared as text, which can only err on the narrow side. */
function intersectHosts(first?: string[], second?: string[]): string[] | undefined {
  if (!first || first.includes('*')) return second ?? first;
  return !second || second.includes('*') ? first : first.filter((host) => second.includes(host));
}

/** What both grant. Without `hosts` a call may reach any host, but without `tcp` or `secrets` it has none. */
export function intersectCallPermissions(first: CallPermissions, second: CallPermissions): CallPermissions {
  return {
    hosts: intersectHosts(first.hosts, second.hosts),
    tcp: first.tcp?.filter((address) => second.tcp?.includes(address)),
    secrets: first.secrets?.filter((name) => second.secrets?.includes(name)),
  };
}

/** A skill's command keeps the skill's grants, as far as the rule for `shell` sets no narrower ones. */
export function narrowByShell(own: CallPermissions, shell: CallPermissions): CallPermissions {
  const tcp = shell.tcp ?? keepWithinHosts(own.tcp, shell.hosts);
  return intersectCallPermissions(own, { hosts: shell.hosts, tcp });
}
