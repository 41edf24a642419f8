const collator = new Intl.Collator('en', { numeric: true });
const PRERELEASE = /^[^+]*-/;

/** A pre-release as Python writes it, with no hyphen. A letter alone, as in `1.1.1b`, marks a later release. */
const UNMARKED_PRERELEASE = /^([\d.]*\d)[._]?(?=alpha|beta|rc|pre|dev|[abc]\d)/i;

const normalize = (version: string): string =>
  version.replace(/^v(?=\d)/i, '').replace(UNMARKED_PRERELEASE, '$1-');

/**
 * Numbers compare as numbers, and `1.0.0-beta` and `1.0.0rc1` come before `1.0.0`. This is not SemVer, which refuses
 * published versions such as `1` and `2024.01.15`, and puts `rc10` before `rc9`.
 */
export function compareVersions(first: string, second: string): number {
  const [a, b] = [normalize(first), normalize(second)];
  const [releaseA = '', releaseB = ''] = [a, b].map((version) => version.split(/[-+]/)[0]);
  return (
    collator.compare(releaseA, releaseB) ||
    Number(PRERELEASE.test(b)) - Number(PRERELEASE.test(a)) ||
    collator.compare(a, b) ||
    collator.compare(first, second)
  );
}
