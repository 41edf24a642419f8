import PostalMime from 'postal-mime';
import type { FetchedPage } from './page.js';
import { messageToText } from './text.js';

interface Message {
  text: string;
  files: { name: string; content: Uint8Array }[];
  isCut: boolean;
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
  const { text = '', html = '', attachments, headers } = await PostalMime.parse(bytes);
  return {
    text: text.trim() || messageToText(html).trim(),
    files: attachments.map(({ filename, content }) => ({
      name: filename ?? '',
      content: new Uint8Array(content as ArrayBuffer),
    })),
    isCut: lacksLastBoundary(bytes, headers.find(({ key }) => key === 'content-type')?.value),
  };
}
