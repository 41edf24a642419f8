// A skill may be far larger than a message in Redis should be, so it travels to and from a worker as a blob.
import { buffer } from 'node:stream/consumers';
import { storedSkill } from '#execution/catalog';
import { runPaced } from '#platform/process';
import type { BlobInfo, Blobs } from '#platform/storage';
import { parseStored, type Skill } from '#shared/contracts';

export async function putSkill(blobs: Blobs, tenantId: string, skill: Skill): Promise<BlobInfo> {
  const bytes = await runPaced(tenantId, () => Buffer.from(JSON.stringify(skill)));
  return blobs.put(tenantId, { name: "The list of the skill's tools" }, bytes);
}

export async function readSkill(blobs: Blobs, tenantId: string, blob: BlobInfo): Promise<Skill> {
  const bytes = await buffer(blobs.read(tenantId, blob));
  return runPaced(tenantId, () => parseStored(storedSkill, bytes.toString()));
}
