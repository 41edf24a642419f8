import { isUtf8 } from 'node:buffer';
import { unescape } from 'node:querystring';
import { parse } from 'content-disposition';

const MAX_NAME_BYTES = 200;

/** Whether the server offers the reply as a file. Some frameworks give every JSON reply an inline name. */
export function isDownload({ headers }: Response): boolean {
  const { type, parameters } = parse(headers.get('content-disposition') ?? '');
  return (
    type === 'attachment' || (Boolean(parameters.filename) && !headers.get('content-type')?.includes('json'))
  );
}

function readDispositionName(header: string): string | undefined {
  // Servers send UTF-8 as it is, and headers are read as Latin-1.
  const bytes = Buffer.from(header, 'latin1');
  return parse(bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1')).parameters.filename;
}

/** A single path segment, without hidden characters, and short enough for any disk. The end is kept for the extension. */
function safeName(name: string): string {
  const characters = Array.from((name.split(/[/\\]/).at(-1) ?? '').replace(/[\p{Cc}\p{Cf}]/gu, '').trim());
  const kept = characters.slice(-MAX_NAME_BYTES);
  while (Buffer.byteLength(kept.join('')) > MAX_NAME_BYTES) kept.shift();
  return /^\.*$/.test(kept.join('')) ? '' : kept.join('');
}

/** A download's name, from `Content-Disposition` or else its URL. `mask` goes first, since a secret in pieces is not found. */
export function downloadName(response: Response, mask: (text: string) => string): string {
  const path = unescape(mask(URL.parse(response.url)?.pathname ?? '')).replace(/\/$/, '');
  const given = readDispositionName(mask(response.headers.get('content-disposition') ?? ''));
  return safeName(mask(given ?? '')) || safeName(path) || 'reply';
}
