export interface Image {
  name: string;
  mediaType: string;
  base64: string;
}

/** Anthropic's limit, which is the lowest. */
const MAX_PIXELS_A_SIDE = 8000;

/**
 * An image's type by its first bytes, if every provider takes it. A provider refuses the whole request for
 * a file that is not what its name says, and does so again at each later turn.
 */
export function detectImageType(bytes: Buffer): string | undefined {
  const head = bytes.toString('latin1', 0, 24);
  if (head.startsWith('\xff\xd8\xff')) return 'image/jpeg';
  if (head.startsWith('RIFF') && head.startsWith('WEBP', 8)) return 'image/webp';
  if (!head.startsWith('\x89PNG') || head.length < 24) return undefined;
  return Math.max(bytes.readUInt32BE(16), bytes.readUInt32BE(20)) <= MAX_PIXELS_A_SIDE
    ? 'image/png'
    : undefined;
}

/** Introduces an image that is sent apart from its call's result. */
export const captionImage = (tool: string, { name }: Image): string => `The file ${name}, from ${tool}:`;
