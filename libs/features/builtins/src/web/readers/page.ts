import { decodeBuffer } from 'encoding-sniffer';

/** A downloaded document. */
export interface Page {
  /** The final address, after redirects. */
  url: string;
  status: number;
  headers: Partial<Record<string, string>>;
  bytes: Uint8Array;
  /** Only the start was downloaded. */
  truncated: boolean;
}

/** Decodes with the character set named by the byte-order mark, the header or the markup. */
export function decodePage({ bytes, headers }: Page): string {
  const transportLayerEncodingLabel = /charset="?([\w-]+)/i.exec(headers['content-type'] ?? '')?.[1];
  return decodeBuffer(Buffer.from(bytes), { transportLayerEncodingLabel, defaultEncoding: 'utf8' });
}

export const oneLine = (text = ''): string => text.replace(/\s+/g, ' ').trim();
