const hasMagic = (bytes: Uint8Array, magic: string, offset = 0): boolean =>
  String.fromCharCode(...bytes.subarray(offset, offset + magic.length)) === magic;

/** How much of a file's start `isArchive` needs. */
export const ARCHIVE_HEAD_BYTES = 512;

export const isZip = (bytes: Uint8Array): boolean => hasMagic(bytes, 'PK');

/** Whether the bytes start a zip, wheel, tar or tar.gz. */
export function isArchive(bytes: Uint8Array): boolean {
  return (
    isZip(bytes) ||
    hasMagic(bytes, '\x1f\x8b') ||
    hasMagic(bytes, 'ustar\0', 257) ||
    hasMagic(bytes, 'ustar  \0', 257)
  );
}
