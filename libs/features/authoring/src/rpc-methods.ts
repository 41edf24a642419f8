import type { BlobInfo } from '#platform/storage';
import type { Lane, Skill, TestReport } from '#shared/contracts';
import type { RpcMethod } from '#platform/redis';

/** Long enough to install dependencies. */
export const INSPECTION_TIMEOUT_MS = 600_000;

export interface Inspection {
  tenantId: string;
  skill: Skill;
  /** The skill's files, packed. */
  archive: BlobInfo;
}

export function describeSkillMethod(
  lane: Lane,
): RpcMethod<Inspection, { skill: Skill; dependencies?: BlobInfo }> {
  return { name: `describe-skill.${lane}`, timeoutMs: INSPECTION_TIMEOUT_MS };
}

export const TEST_SKILL: RpcMethod<Inspection, TestReport> = {
  name: 'test-skill',
  timeoutMs: INSPECTION_TIMEOUT_MS,
};
