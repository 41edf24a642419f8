import { MIB } from '#shared/contracts';

/** Small enough that converting a part does not block the event loop. */
export const PART_BYTES = MIB;

/**
 * A large `bytea` that never changes, or undefined if it is gone. `read` selects
 * `encode(substring(column FROM start FOR length), 'base64') AS base64`.
 */
export async function readInParts(
  read: (start: number, length: number) => Promise<{ base64: string | null }[]>,
): Promise<Buffer | undefined> {
  const parts: Buffer[] = [];
  for (;;) {
    const [row] = await read(1 + parts.length * PART_BYTES, PART_BYTES);
    if (typeof row?.base64 !== 'string') return undefined;
    const part = Buffer.from(row.base64, 'base64');
    parts.push(part);
    if (part.length < PART_BYTES) return Buffer.concat(parts);
  }
}
