const DATA_URL = /^data:([^,;]{0,200})(?:;[^,;]{1,200}){0,5};base64,/i;

/**
 * Reads base64, bare or as a `data:` URL. Gives no bytes for any other text, where `Buffer.from` would skip
 * or stop, and give other bytes than were meant.
 */
export function decodeBase64(text: string): { bytes?: Buffer; mediaType?: string } {
  const [prefix = '', mediaType] = DATA_URL.exec(text) ?? [];
  const code = text
    .slice(prefix.length)
    .replace(/[\r\n]/g, '')
    .trim();
  const isWhole = code.endsWith('=') ? code.length % 4 === 0 : code.length % 4 !== 1;
  const isValid = isWhole && /^[\w+/-]*={0,2}$/.test(code);
  return { bytes: isValid ? Buffer.from(code, 'base64') : undefined, mediaType: mediaType || undefined };
}
