const DATA_URL = /^data:([^,;]{0,200})(?:;[^,;]{1,200}){0,5};base64,/i;

const [LF, CR] = [10, 13];

/** A loop, since a regular expression takes most of a second to replace millions. */
function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at++)
    if (text.charCodeAt(at) === LF || text.charCodeAt(at) === CR) count++;
  return count;
}

/**
 * Reads base64, bare or as a `data:` URL. Gives no bytes for any other text, where `Buffer.from` would skip
 * or stop, and give other bytes than were meant.
 */
export function decodeBase64(text: string): { bytes?: Buffer; mediaType?: string } {
  const [prefix = '', mediaType] = DATA_URL.exec(text) ?? [];
  const code = text.slice(prefix.length).trim();
  const length = code.length - countLineBreaks(code);
  const isWhole = code.endsWith('=') ? length % 4 === 0 : length % 4 !== 1;
  const isValid = isWhole && /^[\w+/\r\n-]*(?:=[\r\n]*){0,2}$/.test(code);
  return { bytes: isValid ? Buffer.from(code, 'base64') : undefined, mediaType: mediaType || undefined };
}
