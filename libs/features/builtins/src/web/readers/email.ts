import { convert } from 'html-to-text';
import PostalMime from 'postal-mime';
import type { FetchedPage } from './page.js';

interface Message {
  text: string;
  files: { name: string; content: Uint8Array }[];
}

/** An email's text and attachments. Names are left whole, so that they can be masked. */
export async function message({ bytes }: Pick<FetchedPage, 'bytes'>): Promise<Message> {
  const { text, html = '', attachments } = await PostalMime.parse(bytes);
  return {
    text: (text ?? convert(html, { wordwrap: false })).trim(),
    files: attachments.map(({ filename, content }) => ({
      name: filename ?? '',
      content: new Uint8Array(content as ArrayBuffer),
    })),
  };
}
