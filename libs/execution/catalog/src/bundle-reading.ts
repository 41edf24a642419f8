import { isArchive, KIB, MIB, Problem, type Bundle, type Skill } from '#shared/contracts';
import {
  parseBundle,
  type assertVersionFits,
  type BundleLimits,
  type DiscoverySteps,
  type JsonRules,
  type loadVersion,
  type rereadVersion,
  type runDiscoveryStep,
  type unpackArchive,
} from '#shared/formats';
import { OverrunError, runInThread, stringifyPaced, type JobFor } from '#platform/process';
import type { NewVersion } from './skill-store.js';
import { parseSkill } from './stored-skill.js';

const SMALL_BYTES = 64 * KIB;
const ALWAYS_FITTING_CHARS = MIB;

const job = { module: 'dist/libs/shared/formats/src/thread-jobs.js', timeoutMs: 120_000 };
const UNPACK: JobFor<typeof unpackArchive> = { ...job, name: 'unpackArchive' };
const PARSE: JobFor<typeof parseBundle> = { ...job, name: 'parseBundle' };
const LOAD: JobFor<typeof loadVersion> = { ...job, name: 'loadVersion' };
const REREAD: JobFor<typeof rereadVersion> = { ...job, name: 'rereadVersion' };
const CHECK_SIZE: JobFor<typeof assertVersionFits> = { ...job, name: 'assertVersionFits' };
const DISCOVER: JobFor<typeof runDiscoveryStep> = { ...job, name: 'runDiscoveryStep' };
/**
 * A short job waits behind no large document. It is not tried inline: stopping Zod in the middle of a schema's
 * first use leaves that schema broken for the life of the process.
 */
const LOAD_SMALL: typeof LOAD = { ...LOAD, timeoutMs: 5000 };

function refuseOverrun(error: unknown): never {
  if (!(error instanceof OverrunError)) throw error;
  throw new Problem('too_large', 'The document is too large to read. Send it as JSON, or split it.');
}

/** Callers pass the whole configuration, which holds keys that a thread has no use for. */
function pickLimits({ maxBundleFiles, maxUnpackedBytes }: BundleLimits): BundleLimits {
  return { maxBundleFiles, maxUnpackedBytes };
}

export function readArchive(tenantId: string, bytes: Uint8Array, limits: BundleLimits): Promise<Bundle> {
  return runInThread(UNPACK, tenantId, { bytes, limits: pickLimits(limits) }).catch(refuseOverrun);
}

/** A skill as it was uploaded: its files as JSON, or an archive. */
export async function readUploadedBundle(
  tenantId: string,
  bytes: Uint8Array,
  limits: BundleLimits & JsonRules,
): Promise<Bundle> {
  const input = { bytes, limits: { ...pickLimits(limits), maxJsonDepth: limits.maxJsonDepth } };
  if (bytes.length <= SMALL_BYTES && !isArchive(bytes)) return parseBundle(input);
  return runInThread(PARSE, tenantId, input).catch(refuseOverrun);
}

/** Reads a skill from its files without running its code, so a Python skill may have no tools yet. */
export async function readVersion(
  tenantId: string,
  bundle: Bundle,
  installedName?: string,
): Promise<NewVersion> {
  const size = bundle.values().reduce((sum, { length }) => sum + length, 0);
  const input = { bundle, installedName };
  const load = (): Promise<ReturnType<typeof loadVersion>> =>
    runInThread(LOAD, tenantId, input).catch(refuseOverrun);
  const { skillJson, ...version } = await (size > SMALL_BYTES
    ? load()
    : runInThread(LOAD_SMALL, tenantId, input).catch((error: unknown) => {
        if (!(error instanceof OverrunError)) throw error;
        return load();
      }));
  return { ...version, skill: await parseSkill(tenantId, skillJson) };
}

/** The text to store of a skill, to which running its code or asking its server may have added too many tools. */
export async function serializeSkill(tenantId: string, skill: Skill): Promise<string> {
  const skillJson = await stringifyPaced(tenantId, skill);
  if (skillJson.length > ALWAYS_FITTING_CHARS)
    await runInThread(CHECK_SIZE, tenantId, skillJson).catch(refuseOverrun);
  return skillJson;
}

export function rereadSkillJson(tenantId: string, skillJson: string, files: Bundle): Promise<string> {
  return runInThread(REREAD, tenantId, { skillJson, files });
}

/** Completes a skill from what its code or server said of itself. */
export async function completeDiscovery<Step extends keyof DiscoverySteps>(
  tenantId: string,
  step: Step,
  { skill, files }: { skill: Skill; files: Bundle },
  found: Parameters<DiscoverySteps[Step]>[2],
): Promise<ReturnType<DiscoverySteps[Step]>> {
  const json = await stringifyPaced(tenantId, { skill, found });
  const completed = await runInThread(DISCOVER, tenantId, { step, files, json }).catch(refuseOverrun);
  return (completed && (await parseSkill(tenantId, completed))) as ReturnType<DiscoverySteps[Step]>;
}
