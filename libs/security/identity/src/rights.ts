import {
  ARTIFACT_TOOL,
  coversGlobs,
  higherTier,
  isAbove,
  Problem,
  type Principal,
  type ToolRef,
} from '#shared/contracts';

export { mayUseTool, narrowRights, resolveEndUser } from '#shared/contracts';

/** A key's rights for one call. Any key may read its own results with the built-in `artifact`, though not a skill of that name. */
export function resolveRightsForTool(principal: Principal, tool: Exclude<ToolRef, string>): Principal {
  if (tool.name !== ARTIFACT_TOOL || tool.source) return principal;
  return { ...principal, tools: null, maxTier: higherTier(principal.maxTier, 'MONITORED') };
}

type Reach = Pick<Principal, 'maxTier' | 'tools'>;

/** Whether `principal` has every tier and tool that `other` has. */
export function coversRights(principal: Reach, other: Reach): boolean {
  return !isAbove(other.maxTier, principal.maxTier) && coversGlobs(principal, other.tools ?? ['*']);
}

/**
 * Refuses a token with a lesser role than its person's. Any call may make child calls or read files, and those, like
 * schedules, act with the person's rights.
 */
export function assertMayCallOrSchedule({ credential }: Principal): void {
  if (credential?.kind === 'jwt' && credential.hasLesserRole)
    throw new Problem(
      'forbidden',
      'This token gives a lesser role than its person has now, so it cannot call or schedule tools. Get a new token with their groups.',
    );
}
