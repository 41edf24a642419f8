import { isArchive, KIB, Problem, type Bundle, type Skill } from '#shared/contracts';
import {
  parseBundle,
  type BundleLimits,
  type DiscoverySteps,
  type JsonRules,
  type loadVersion,
  type runDiscoveryStep,
  type unpackArchive,
} from '#shared/formats';
import { OverrunError, runInThread, runPaced, type JobFor } from '#platform/process';
import type { NewVersion } from './skill-store.js';

const SMALL_BYTES = 64 * KIB;

const job = { module: 'dist/libs/shared/formats/src/thread-jobs.js', timeoutMs: 120_000 };
const UNPACK: JobFor<typeof unpackArchive> = { ...job, name: 'unpackArchive' };
const PARSE: JobFor<typeof parseBundle> = { ...job, name: 'parseBundle' };
const LOAD: JobFor<typeof loadVersion> = { ...job, name: 'loadVersion' };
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
export function readVersion(tenantId: string, bundle: Bundle, installedName?: string): Promise<NewVersion> {
  const size = bundle.values().reduce((sum, { length }) => sum + length, 0);
  const input = { bundle, installedName };
  const load = (): Promise<NewVersion> => runInThread(LOAD, tenantId, input).catch(refuseOverrun);
  if (size > SMALL_BYTES) return load();
  return runInThread(LOAD_SMALL, tenantId, input).catch((error: unknown) => {
    if (!(error instanceof OverrunError)) throw error;
    return load();
  });
}

/** Completes a skill from what its code or server said of itself. */
export async function completeDiscovery<Step extends keyof DiscoverySteps>(
  tenantId: string,
  step: Step,
  { skill, files }: { skill: Skill; files: Bundle },
  found: Parameters<DiscoverySteps[Step]>[2],
): Promise<ReturnType<DiscoverySteps[Step]>> {
  const json = await runPaced(tenantId, () => JSON.stringify({ skill, found }));
  const completed = await runInThread(DISCOVER, tenantId, { step, files, json }).catch(refuseOverrun);
  return runPaced(
    tenantId,
    () => (JSON.parse(completed) as { skill: ReturnType<DiscoverySteps[Step]> }).skill,
  );
}
