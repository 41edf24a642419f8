/** A decoder for a content type's character set, or else for UTF-8. It throws on bytes that are not valid. */
export function createStrictDecoder(contentType = '', ignoreBOM = false): InstanceType<typeof TextDecoder> {
  const options = { fatal: true, ignoreBOM };
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(contentType)?.[1], options);
  } catch {
    return new TextDecoder('utf8', options);
  }
}

/** Undefined if the bytes are not valid in the content type's character set, or else in UTF-8. */
export function decodeStrictly(bytes: Uint8Array, contentType?: string): string | undefined {
  try {
    return createStrictDecoder(contentType).decode(bytes);
  } catch {
    return undefined;
  }
}

/** With `isCut`, the bytes may end inside a character. An encoding that the platform lacks counts as decodable. */
export function isUndecodable(bytes: Uint8Array, encoding: string, isCut = false): boolean {
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: isCut });
    return false;
  } catch (error) {
    return (error as { code?: string }).code === 'ERR_ENCODING_INVALID_ENCODED_DATA';
  }
}
