// A skill may be far larger than a message in Redis should be, so it travels to and from a worker as a blob.
import { buffer } from 'node:stream/consumers';
import { parseSkill } from '#execution/catalog';
import { runPaced, stringifyPaced } from '#platform/process';
import type { BlobInfo, Blobs } from '#platform/storage';
import type { Skill } from '#shared/contracts';

export async function putSkill(blobs: Blobs, tenantId: string, skill: Skill): Promise<BlobInfo> {
  const json = await stringifyPaced(tenantId, skill);
  const bytes = await runPaced(tenantId, () => Buffer.from(json));
  return blobs.put(tenantId, { name: "The list of the skill's tools" }, bytes);
}

export async function readSkill(blobs: Blobs, tenantId: string, blob: BlobInfo): Promise<Skill> {
  const bytes = await buffer(blobs.read(tenantId, blob));
  return parseSkill(tenantId, await runPaced(tenantId, () => bytes.toString()));
}
