import { decodeBuffer } from 'encoding-sniffer';
import type { RunningCall, ToolResult } from '#calls';
import { MIB } from '#contracts';
import { readBody } from '#egress';

const MAX_REPLY_BYTES = 10 * MIB;
const BYTE_ORDER_MARK_BYTES = 3;
const TEXT_TYPES =
  /^$|^text\/|^application\/[^;]*(json|\b(xml|yaml|toml|csv|sql|graphql|javascript|urlencoded|jwt)\b)/i;

/** A number cannot hold a 64-bit id, so `data` has its digits. */
function keepDigits(_: string, value: unknown, { source = '' }: { source?: string } = {}): unknown {
  return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? source : value;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);
  } catch {
    return text;
  }
}

/**
 * A reply as a result: its text, and as `data` its JSON if it is JSON. What is not text becomes an artifact.
 * Anything but a 2xx is a failure.
 */
export async function httpResult(call: Pick<RunningCall, 'attach'>, response: Response): Promise<ToolResult> {
  const contentType = response.headers.get('content-type') ?? '';
  if (response.ok && response.body && !TEXT_TYPES.test(contentType)) {
    const { size } = await call.attach({ name: 'reply', contentType }, response.body);
    return { output: `The reply is a file (${contentType}, ${size} bytes), kept as an artifact.` };
  }
  const { bytes, truncated } = await readBody(response, MAX_REPLY_BYTES);
  const output = decodeBuffer(bytes, {
    transportLayerEncodingLabel: /charset="?([\w-]+)/i.exec(contentType)?.[1],
    defaultEncoding: 'utf8',
    maxBytes: BYTE_ORDER_MARK_BYTES,
  });
  const error = response.ok ? undefined : { code: 'http_error', message: `HTTP ${response.status}` };
  return { output, data: parsed(output), error, truncated };
}
