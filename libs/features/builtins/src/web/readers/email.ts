import PostalMime from 'postal-mime';
import type { FetchedPage } from './page.js';
import { messageToText } from './text.js';

interface Message {
  text: string;
  files: { name: string; content: Uint8Array }[];
}

/** An email's text and attachments. Names are left whole, so that they can be masked. */
export async function message({ bytes }: Pick<FetchedPage, 'bytes'>): Promise<Message> {
  const { text = '', html = '', attachments } = await PostalMime.parse(bytes);
  return {
    text: text.trim() || messageToText(html).trim(),
    files: attachments.map(({ filename, content }) => ({
      name: filename ?? '',
      content: new Uint8Array(content as ArrayBuffer),
    })),
  };
}
