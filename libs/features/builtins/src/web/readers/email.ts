import PostalMime from 'postal-mime';
import type { FetchedPage } from './page.js';
import { messageToText } from './text.js';

interface Message {
  text: string;
  files: { name: string; content: Uint8Array }[];
  isCut: boolean;
}

type Text = { type: 'text'; value: string } | { type: 'subMessage' };

/**
 * What the parser keeps of a message's text. It has no public way to choose how HTML is converted.
 * These fields are internal, so package.json names one exact version.
 */
interface TextParts {
  /** One entry for a part, or for all of a `multipart/alternative`. */
  textMap: Map<unknown, { plain?: Text[]; html?: Text[] }>;
  textTypes: Set<string>;
  textContent: { plain?: string };
  renderTextContent(): void;
}

/** The parser's own conversion of HTML reads `10<sup>6</sup>` as "10 6", and a struck-out price as a price. */
function joinParts(parser: PostalMime): string {
  const parts = parser as unknown as TextParts;
  for (const part of parts.textMap.values()) {
    if (!part.html || part.plain?.some((text) => text.type !== 'text' || text.value.trim())) continue;
    part.plain = part.html.map((text) =>
      text.type === 'text' ? { ...text, value: messageToText(text.value) } : text,
    );
  }
  parts.textTypes = new Set(['plain']);
  parts.renderTextContent();
  return parts.textContent.plain ?? '';
}

/** The parser takes what there is of the last part. Only a message in several parts marks its end. */
function lacksLastBoundary(bytes: Uint8Array, contentType = ''): boolean {
  const [, quoted, bare] =
    /^multipart\/.*?;\s*boundary\s*=\s*(?:"([^"]+)"|([^\s;"]+))/is.exec(contentType) ?? [];
  const boundary = quoted ?? bare;
  return boundary !== undefined && !Buffer.from(bytes).includes(`--${boundary}--`);
}

/** An email's text and attachments. Names are left whole, so that they can be masked. */
export async function message({ bytes }: Pick<FetchedPage, 'bytes'>): Promise<Message> {
  const parser = new PostalMime();
  const { attachments, headers } = await parser.parse(bytes);
  return {
    text: joinParts(parser).trim(),
    files: attachments.map(({ filename, content }) => ({
      name: filename ?? '',
      content: new Uint8Array(content as ArrayBuffer),
    })),
    isCut: lacksLastBoundary(bytes, headers.find(({ key }) => key === 'content-type')?.value),
  };
}
