// The steps of an install whose cost the uploader chooses. The thread pool runs them.
import {
  invalid,
  isArchive,
  limitIssues,
  toFieldIssues,
  skillFilesSchema,
  type Bundle,
  type Skill,
} from '#shared/contracts';
import { unpack } from './bundles/archive.js';
import { bundleFromJson, type BundleLimits } from './bundles/bundle.js';
import { bundleDigest } from './bundles/digest.js';
import { loadSkill } from './load.js';
import { parseRequestJson, type JsonRules } from './request-bodies/json-body.js';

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
  const parsed = limitIssues(skillFilesSchema).safeParse(parseRequestJson(bytes, limits));
  if (parsed.success) return bundleFromJson(parsed.data, limits);
  throw invalid(
    'invalid_request',
    'Send {"files": {PATH: TEXT}}, a tar.gz or a zip',
    toFieldIssues(parsed.error),
  );
}

export function loadVersion(input: { bundle: Bundle; installedName?: string }): {
  skill: Skill;
  files: Bundle;
  digest: string;
} {
  const { skill, files } = loadSkill(input.bundle, input.installedName);
  return { skill, files, digest: bundleDigest(files, skill.name) };
}
