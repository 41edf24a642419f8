import { z } from 'zod';
import { blobInfoSchema, type BlobInfo } from '#platform/storage';
import { testReportSchema, type Lane, type TestReport } from '#shared/contracts';
import type { RpcMethod } from '#platform/redis';

/** Long enough to install dependencies. */
export const INSPECTION_TIMEOUT_MS = 600_000;

export interface Inspection {
  tenantId: string;
  /** From `putSkill`. */
  skill: BlobInfo;
  /** The skill's files, packed. */
  archive: BlobInfo;
}

const input = z.object({ tenantId: z.guid(), skill: blobInfoSchema, archive: blobInfoSchema });
const description = z.object({ skill: blobInfoSchema, dependencies: blobInfoSchema.optional() });

export function describeSkillMethod(
  lane: Lane,
): RpcMethod<Inspection, { skill: BlobInfo; dependencies?: BlobInfo }> {
  return { name: `describe-skill.${lane}`, input, output: description, timeoutMs: INSPECTION_TIMEOUT_MS };
}

export const TEST_SKILL: RpcMethod<Inspection, TestReport> = {
  name: 'test-skill',
  input,
  output: testReportSchema,
  timeoutMs: INSPECTION_TIMEOUT_MS,
};
