import { isUtf8 } from 'node:buffer';
import { KIB, quoteLongIntegers } from '#shared/contracts';
import { listValues, maskRecord, type FoundValues } from './records.js';
import { withSearch, type Search } from './text-masker.js';

const TEXT_TYPES = /^text\/|(json|xml|yaml)\s*(;|$)/i;
const SNIFFED_BYTES = 8 * KIB;

const hasMark = (bytes: Uint8Array, first: number, second: number): boolean =>
  bytes[0] === first && bytes[1] === second;
const isUtf16 = (bytes: Uint8Array): boolean => hasMark(bytes, 0xff, 0xfe) || hasMark(bytes, 0xfe, 0xff);

/** Judges a file by its type and its first bytes. */
export function isText(contentType: string, start: Uint8Array): boolean {
  return TEXT_TYPES.test(contentType) || isUtf16(start) || !start.subarray(0, SNIFFED_BYTES).includes(0);
}

/** Undefined if the bytes are not JSON. */
function parseData(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(quoteLongIntegers(new TextDecoder().decode(bytes)));
  } catch {
    return undefined;
  }
}

/** For the file that holds a call's `data`. The caller sets the deadline. */
export function listFileValues({ bytes, paths }: { bytes: Uint8Array; paths?: string[] }): FoundValues {
  return listValues({ data: parseData(bytes) }, paths);
}

/** Latin-1 keeps the bytes of every encoding that extends ASCII. */
function maskBytes(bytes: Uint8Array, search: Search): Uint8Array | undefined {
  const isWide = isUtf16(bytes) && bytes.length % 2 === 0;
  const narrow = isUtf8(bytes) ? 'utf8' : 'latin1';
  const encoding = isWide ? 'utf16le' : narrow;
  const order = (buffer: Buffer): Buffer => (isWide && bytes[0] === 0xfe ? buffer.swap16() : buffer);
  const text = order(Buffer.from(bytes)).toString(encoding);
  const masked = withSearch(search, (maskText) => maskText(text));
  return masked === text ? undefined : order(Buffer.from(masked, encoding));
}

/** Undefined if nothing is masked. With `isData`, JSON is masked as a call's `data`. The caller sets the deadline. */
export function maskFile({
  bytes,
  isData,
  ...search
}: Search & { bytes: Uint8Array; isData: boolean }): Uint8Array | undefined {
  const data = isData ? parseData(bytes) : undefined;
  if (data === undefined) return maskBytes(bytes, search);
  const masked = JSON.stringify(maskRecord({ ...search, record: { data } }).data);
  return masked === JSON.stringify(data) ? undefined : Buffer.from(masked);
}
