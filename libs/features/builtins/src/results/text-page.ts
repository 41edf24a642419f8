import { Problem } from '#shared/contracts';
import type { OpenFile } from '#execution/runtimes';

const TEXT_TYPES = /^text\/|json|xml$|yaml/i;

/** A file that is not labelled as text must prove to be UTF-8. A byte-order mark counts, as it does in an output. */
function decoderFor(contentType: string): InstanceType<typeof TextDecoder> {
  const [type = ''] = contentType.split(';');
  const options = { ignoreBOM: true, fatal: !TEXT_TYPES.test(type) };
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(contentType)?.[1], options);
  } catch {
    return new TextDecoder('utf8', options);
  }
}

async function* decode({ name, contentType, read }: OpenFile): AsyncGenerator<string> {
  const decoder = decoderFor(contentType);
  const next = (bytes?: Uint8Array): string => {
    try {
      const text = decoder.decode(bytes, { stream: bytes !== undefined });
      if (!decoder.fatal || !text.includes('\0')) return text;
    } catch {
      // The file is not UTF-8.
    }
    throw new Problem(
      'invalid_arguments',
      `${name} (${contentType}) is not text. Copy it with saveTo, or give {"artifact": ID} to a tool that takes a file.`,
    );
  };
  for await (const bytes of read()) yield next(bytes);
  yield next();
}

/** Up to `maxChars` of a text file, from a character offset. It holds one chunk at a time, and reads no further than it must. */
export async function readTextPage(
  file: OpenFile,
  offset: number,
  maxChars: number,
): Promise<{ text: string; nextOffset: number | null }> {
  let [text, seen] = ['', 0];
  for await (const piece of decode(file)) {
    text += piece.slice(Math.max(0, offset - seen));
    seen += piece.length;
    if (text.length <= maxChars) continue;
    const page = text.slice(0, maxChars).replace(/(?<=.)[\ud800-\udbff]$/s, '');
    return { text: page, nextOffset: offset + page.length };
  }
  if (offset > seen) throw new Problem('invalid_arguments', `offset: the text has only ${seen} characters.`);
  return { text, nextOffset: null };
}
