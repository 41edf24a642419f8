import { convert } from 'html-to-text';
import PostalMime from 'postal-mime';
import { toStorableText } from '#shared/contracts';
import type { FetchedPage } from './page.js';

interface Message {
  text: string;
  files: { name: string; content: Uint8Array }[];
}

/** An email's text and attachments. */
export async function message({ bytes }: Pick<FetchedPage, 'bytes'>): Promise<Message> {
  const { text, html = '', attachments } = await PostalMime.parse(bytes);
  return {
    text: (text ?? convert(html, { wordwrap: false })).trim(),
    files: attachments.map(({ filename, content }) => ({
      name: toStorableText(filename?.split(/[/\\]/).at(-1)?.slice(0, 200) || 'attachment'),
      content: new Uint8Array(content as ArrayBuffer),
    })),
  };
}
