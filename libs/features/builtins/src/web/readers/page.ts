import { decodeBuffer, getEncoding } from 'encoding-sniffer';
import { isUndecodable, Problem } from '#shared/contracts';

/** A downloaded document. */
export interface FetchedPage {
  /** The final address, after redirects. */
  url: string;
  status: number;
  headers: Partial<Record<string, string>>;
  bytes: Uint8Array;
  /** Only the start was downloaded. */
  truncated: boolean;
}

/** Decodes with the character set named by the byte-order mark, the header or the markup. */
export function decodePage({ url, bytes, headers, truncated }: FetchedPage): string {
  const transportLayerEncodingLabel = /charset="?([\w-]+)/i.exec(headers['content-type'] ?? '')?.[1];
  const decoding = { transportLayerEncodingLabel, defaultEncoding: 'utf8' };
  if (isUndecodable(bytes, getEncoding(bytes, decoding), truncated)) {
    const message = `${url} is not UTF-8, or not in the other character set that it names. http_request keeps its bytes.`;
    throw new Problem('upstream_failed', message);
  }
  return decodeBuffer(Buffer.from(bytes), decoding);
}

export const oneLine = (text = ''): string => text.replace(/\s+/g, ' ').trim();
