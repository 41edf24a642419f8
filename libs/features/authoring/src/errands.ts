import type { BlobInfo } from '#platform/storage';
import type { Lane, Skill, TestReport } from '#shared/contracts';
import type { Errand } from '#platform/redis';

/** Long enough to install dependencies. */
export const INSPECTION_TIMEOUT_MS = 600_000;

export interface Inspection {
  tenantId: string;
  skill: Skill;
  /** The skill's files, packed. */
  archive: BlobInfo;
}

export function describeErrand(lane: Lane): Errand<Inspection, { skill: Skill; dependencies?: BlobInfo }> {
  return { name: `describe-skill.${lane}`, timeoutMs: INSPECTION_TIMEOUT_MS };
}

export const TEST_ERRAND: Errand<Inspection, TestReport> = {
  name: 'test-skill',
  timeoutMs: INSPECTION_TIMEOUT_MS,
};
