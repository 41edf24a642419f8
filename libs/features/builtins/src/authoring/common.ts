import type { ApprovedSkill } from '#features/authoring';
import type { RunningCall, ToolResult } from '#execution/calls';
import type { Author, SkillStore } from '#execution/catalog';
import { actorName, Problem, type Principal } from '#shared/contracts';

/** Long enough to install dependencies and run tests. */
export const AUTHORING_TOOL_FIELDS = {
  tier: 'PRIVILEGED',
  timeoutMs: 300_000,
  maxTimeoutMs: 600_000,
} as const;

export function toCallAuthor({ tenant, tool }: RunningCall, caller: Principal): Author {
  return { tenantId: tenant.id, actor: actorName(caller), tool: { ...tool, name: tool.id } };
}

/** A skill runs in every user's workspace, so a key fixed to a user must not change skills. */
export function assertTenantWide({ user }: Principal): void {
  if (user !== null)
    throw new Problem('forbidden', "A key that is fixed to one user cannot change the tenant's skills.");
}

export function installedResult(skill: ApprovedSkill): ToolResult {
  const { name, digest, tools, tests } = skill;
  const checked = tests ? 'Its tests passed.' : 'It has no tests.';
  return {
    output: `${name} is now at version ${digest.slice(0, 12)}. ${checked} Tools: ${tools.map((tool) => tool.name).join(', ')}.`,
    data: skill,
  };
}

export async function listResult(store: SkillStore, tenantId: string): Promise<ToolResult> {
  const skills = (await store.list(tenantId)).map(
    ({ skill: { name, format, description }, digest, enabled }) => ({
      name,
      format,
      description,
      digest,
      enabled,
    }),
  );
  const lines = skills.map(
    ({ name, format, enabled, description }) =>
      `${name} (${format}, ${enabled ? 'enabled' : 'disabled'}) ${description}`,
  );
  return { output: lines.join('\n') || 'You have no skills of your own.', data: { skills } };
}
