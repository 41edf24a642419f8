import { createHash, hash } from 'node:crypto';
import type { Bundle } from '#shared/contracts';

/** `salt` is whatever else makes the version what it is, such as a name taken from its folder. */
export function bundleDigest(bundle: Bundle, salt = ''): string {
  const digest = createHash('sha256').update(salt);
  for (const [path, content] of [...bundle].sort(([a], [b]) => (a < b ? -1 : 1))) {
    digest.update(`${hash('sha256', content)} ${JSON.stringify(path)}\n`);
  }
  return digest.digest('hex');
}
