const collator = new Intl.Collator('en', { numeric: true });

/**
 * Numbers compare as numbers, and `1.0.0-beta` comes before `1.0.0`. This is not SemVer, which refuses
 * published versions such as `1` and `2024.01.15`, and puts `rc10` before `rc9`.
 */
export function compareVersions(a: string, b: string): number {
  const [releaseA = '', releaseB = ''] = [a, b].map((version) => version.split(/[-+]/)[0]);
  return (
    collator.compare(releaseA, releaseB) ||
    Number(b.includes('-')) - Number(a.includes('-')) ||
    collator.compare(a, b)
  );
}
