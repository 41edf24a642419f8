// Comparing two versions searches their files, at a cost that their author chooses.
import { OverrunError, runInThread, stringifyPaced, type JobFor } from '#platform/process';
import { Problem } from '#shared/contracts';
import {
  describeWidening,
  type describeWideningOnThread,
  type findWideningIdsOnThread,
  type SentVersion,
  type Version,
} from './permission-widening.js';

const job = { module: 'dist/libs/features/authoring/src/permission-widening.js', timeoutMs: 120_000 };
const FIND_IDS: JobFor<typeof findWideningIdsOnThread> = { ...job, name: 'findWideningIdsOnThread' };
const DESCRIBE: JobFor<typeof describeWideningOnThread> = { ...job, name: 'describeWideningOnThread' };

async function toSent(tenantId: string, { skill, files }: Version): Promise<SentVersion> {
  return { skillJson: await stringifyPaced(tenantId, skill), files };
}

function refuseOverrun(error: unknown): never {
  if (!(error instanceof OverrunError)) throw error;
  throw new Problem(
    'too_large',
    `The skill is too large to compare with its last version. ${error.message}.`,
  );
}

/** What `after` may do beyond `before`, apart from hosts and secrets, such as `tier:send`. */
export async function findWideningIds(tenantId: string, before: Version, after: Version): Promise<string[]> {
  const input = { before: await toSent(tenantId, before), after: await toSent(tenantId, after) };
  return runInThread(FIND_IDS, tenantId, input).catch(refuseOverrun);
}

/** Why `after` needs an admin's review. With `isRemoved`, `before` is a skill of the same name that was removed. */
export async function findReviewReasons(
  tenantId: string,
  before: Version | undefined,
  after: Version,
  isRemoved: boolean,
): Promise<string[]> {
  // With nothing to compare, no file is searched.
  if (!before) return describeWidening(undefined, after, []);
  const input = { before: await toSent(tenantId, before), after: await toSent(tenantId, after), isRemoved };
  return runInThread(DESCRIBE, tenantId, input).catch(refuseOverrun);
}
