import { readArchive, readVersion, type NewVersion } from '#execution/catalog';
import { Problem, normalizeToolName, type Bundle } from '#shared/contracts';
import type { BundleLimits } from '#shared/formats';

/** FERAL's clients expect 400 for a bundle that does not load. */
export function asBadBundle(error: unknown): never {
  const isBad = error instanceof Problem && error.code === 'invalid_skill';
  throw isBad ? new Problem('bad_bundle', error.message, error.extra) : error;
}

/** Otherwise a listing could install its bundle over any other skill. */
export function assertNamed(listed: string, actual: string): void {
  if (normalizeToolName(actual) !== normalizeToolName(listed))
    throw new Problem('bad_bundle', `The item is listed as ${listed}, but its bundle holds ${actual}.`);
}

/** Reads an item's bundle, and runs none of it. */
export async function openArchive(
  tenantId: string,
  archive: Uint8Array,
  name: string,
  limits: BundleLimits,
): Promise<NewVersion & { bundle: Bundle }> {
  const bundle = await readArchive(tenantId, archive, limits).catch(asBadBundle);
  let read = await readVersion(tenantId, bundle).catch(asBadBundle);
  const { formerName } = read.skill;
  if (formerName && normalizeToolName(formerName) === normalizeToolName(name))
    read = await readVersion(tenantId, bundle, formerName);
  // A Python class gives its name only when it runs.
  if (read.skill.name) assertNamed(name, read.skill.name);
  return { ...read, bundle };
}
