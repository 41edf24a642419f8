import { isConnector, KIB, type Bundle, type Skill } from '#shared/contracts';
import { maskConnectorFiles } from '#shared/formats';
import { runInThread, runPaced, type JobFor } from '#platform/process';

/** Smaller bundles are masked sooner than a thread starts. */
const MAX_INLINE_BYTES = 256 * KIB;

const MASK_FILES: JobFor<typeof maskConnectorFiles> = {
  module: 'dist/libs/shared/formats/src/credential-detection.js',
  name: 'maskConnectorFiles',
  timeoutMs: 60_000,
};

/** A skill's files as readers may see them, without holding the event loop. */
export async function maskForReaders(
  tenantId: string,
  skill: Pick<Skill, 'format'>,
  files: Bundle,
): Promise<Bundle> {
  if (!isConnector(skill)) return files;
  const bytes = [...files.values()].reduce((sum, { length }) => sum + length, 0);
  return bytes <= MAX_INLINE_BYTES
    ? runPaced(tenantId, () => maskConnectorFiles(files))
    : runInThread(MASK_FILES, tenantId, files);
}
