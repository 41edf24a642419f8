/** Rotation makes chains of any length. A key's row keeps this many of its nearest makers, and as many of the first. */
const KEPT_MAKERS = 50;

export const trimMakers = (ids: string[]): string[] =>
  ids.filter((_, index) => index < KEPT_MAKERS || index >= ids.length - KEPT_MAKERS);

interface KeyChain {
  keyId: string;
  makerIds: string[];
}

/** True for every maker of `key`. In a trimmed chain, also for any key that cannot be told from a dropped maker. */
export function mayHaveMade(other: KeyChain, key: KeyChain): boolean {
  if (key.makerIds.includes(other.keyId)) return true;
  if (key.makerIds.length < 2 * KEPT_MAKERS) return false;
  // A dropped maker comes from all of the first makers, and from none of the nearest.
  const isMakerOfOther = (id: string): boolean => other.makerIds.includes(id);
  return (
    key.makerIds.slice(KEPT_MAKERS, 2 * KEPT_MAKERS).every(isMakerOfOther) &&
    !key.makerIds.slice(0, KEPT_MAKERS).some(isMakerOfOther)
  );
}
