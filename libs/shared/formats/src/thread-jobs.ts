// The steps of an install whose cost the uploader chooses. The thread pool runs them.
import {
  MAX_LONG_KEYS,
  measureJson,
  Problem,
  TOO_MANY_LONG_KEYS,
  invalid,
  isArchive,
  withBoundedErrors,
  toFieldIssues,
  skillFilesSchema,
  type Bundle,
  type Skill,
} from '#shared/contracts';
import { unpack } from './bundles/archive.js';
import { bundleFromJson, type BundleLimits } from './bundles/bundle.js';
import { bundleDigest } from './bundles/digest.js';
import { completeFeralPlugin, withoutFeralHost } from './feral/plugin.js';
import { assertSkillFits, loadSkill } from './load.js';
import { applyMcpListing } from './mcp/listing.js';
import { parseRequestJson, type JsonRules } from './request-bodies/json-body.js';
import { rereadSkill } from './reread.js';
import { completeWaspSkill } from './wasp.js';

export function unpackArchive({
  bytes,
  limits,
}: {
  bytes: Uint8Array;
  limits: BundleLimits;
}): Promise<Bundle> {
  return unpack(bytes, limits);
}

/** A request's body: the files as JSON, or an archive. */
export function parseBundle(input: {
  bytes: Uint8Array;
  limits: BundleLimits & JsonRules;
}): Bundle | Promise<Bundle> {
  const { bytes, limits } = input;
  if (isArchive(bytes)) return unpack(bytes, limits);
  const parsed = withBoundedErrors(skillFilesSchema).safeParse(parseRequestJson(bytes, limits));
  if (parsed.success) return bundleFromJson(parsed.data, limits);
  throw invalid(
    'invalid_request',
    'Send {"files": {PATH: TEXT}}, a tar.gz or a zip',
    toFieldIssues(parsed.error),
  );
}

/** A skill leaves a thread as JSON text, which the event loop can parse in parts, but not with many long keys. */
function toSkillJson(skill: Skill): string {
  const skillJson = JSON.stringify(skill);
  if (measureJson(skillJson).longKeys > MAX_LONG_KEYS)
    throw new Problem('too_large', `The skill ${TOO_MANY_LONG_KEYS}.`);
  return skillJson;
}

export function loadVersion(input: { bundle: Bundle; installedName?: string }): {
  skillJson: string;
  files: Bundle;
  digest: string;
} {
  const { skill, files } = loadSkill(input.bundle, input.installedName);
  return { skillJson: toSkillJson(skill), files, digest: bundleDigest(files, skill.name) };
}

export function rereadVersion({ skillJson, files }: { skillJson: string; files: Bundle }): string {
  return JSON.stringify(rereadSkill({ stored: JSON.parse(skillJson) as Skill, files }));
}

export function assertVersionFits(skillJson: string): void {
  assertSkillFits(JSON.parse(skillJson) as Skill);
}

const DISCOVERY_STEPS = { applyMcpListing, completeFeralPlugin, completeWaspSkill, withoutFeralHost };
/** The functions that complete a skill from what its code or server said of itself. */
export type DiscoverySteps = typeof DISCOVERY_STEPS;

/** The skills and what was found cross as JSON text, since many small values clone slowly. */
export function runDiscoveryStep(input: {
  step: keyof DiscoverySteps;
  files: Bundle;
  json: string;
}): string | undefined {
  const { skill, found } = JSON.parse(input.json) as { skill: Skill; found: never };
  const completed = DISCOVERY_STEPS[input.step](skill, input.files, found);
  return completed && toSkillJson(completed);
}
