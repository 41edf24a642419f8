import { decodeBuffer } from 'encoding-sniffer';

/** A document as it arrived. */
export interface Page {
  /** Where it came from, after redirects. */
  url: string;
  status: number;
  headers: Partial<Record<string, string>>;
  bytes: Uint8Array;
  /** Only its start was downloaded. */
  truncated: boolean;
}

/** In the character set that its byte-order mark, its header or its own markup names. */
export function decodePage({ bytes, headers }: Page): string {
  const transportLayerEncodingLabel = /charset="?([\w-]+)/i.exec(headers['content-type'] ?? '')?.[1];
  return decodeBuffer(Buffer.from(bytes), { transportLayerEncodingLabel, defaultEncoding: 'utf8' });
}

export const oneLine = (text = ''): string => text.replace(/\s+/g, ' ').trim();
