import type { Bundle } from '#shared/contracts';

const [CR, LF] = [13, 10];
const BOM = Buffer.from('\ufeff');

const hasBom = (content: Uint8Array): boolean => BOM.equals(content.subarray(0, BOM.length));

/** Shells and `#!` lines take a byte-order mark or a carriage return as part of a command. */
export const needsNormalizing = (content: Uint8Array): boolean =>
  hasBom(content) || Buffer.from(content.buffer, content.byteOffset, content.length).includes(CR);

/** Byte by byte, so that a deadline can stop it and the script's character set does not matter. */
function normalizeScript(content: Uint8Array): Uint8Array {
  const kept = new Uint8Array(content.length);
  let length = 0;
  for (let at = hasBom(content) ? BOM.length : 0; at < content.length; at++)
    if (content[at] !== CR || content[at + 1] !== LF) kept[length++] = content[at] ?? 0;
  return kept.subarray(0, length);
}

export function normalizeScripts(scripts: Bundle): Bundle {
  return new Map([...scripts].map(([path, content]) => [path, normalizeScript(content)]));
}
