import { isUtf8 } from 'node:buffer';
import { decodeBuffer, getEncoding } from 'encoding-sniffer';
import type { RunningCall, ToolResult } from '#calls';
import { MIB, type CallError } from '#contracts';
import { readBody } from '#egress';
import { runInlineFirst, runInThread, type JobFor } from '#threads';
import { readJsonReply, type JsonReply } from './json-reply.js';

const MAX_REPLY_BYTES = 10 * MIB;
const BYTE_ORDER_MARK_BYTES = 3;
const TEXT_TYPES =
  /^$|^text\/|^application\/[^;]*(json|\b(xml|yaml|toml|csv|sql|graphql|javascript|urlencoded|jwt)\b)/i;

const READ_JSON: JobFor<typeof readJsonReply> = {
  module: 'dist/libs/runtimes/src/http/json-reply.js',
  name: 'readJsonReply',
  timeoutMs: 30_000,
};

type Receiver = Pick<RunningCall, 'attach' | 'tenant' | 'signal' | 'maxDataBytes'>;

const badReply = (cause: string): CallError => ({
  code: 'bad_reply',
  message: `The reply cannot be read. ${cause}`,
});

/** `JSON.parse` cannot be interrupted, so only a short text is tried on the event loop. */
function parseReply(call: Receiver, text: string, isLabelledJson: boolean): Promise<JsonReply> {
  const input = { text, isLabelledJson, maxChars: call.maxDataBytes };
  return text.length < MIB
    ? runInlineFirst(READ_JSON, readJsonReply, call.tenant.id, input)
    : runInThread(READ_JSON, call.tenant.id, input, call.signal);
}

/**
 * A reply as a result: its text, and as `data` its JSON if it is JSON. What is not text becomes an artifact.
 * Anything but a 2xx is a failure.
 */
export async function httpResult(call: Receiver, response: Response): Promise<ToolResult> {
  const contentType = response.headers.get('content-type') ?? '';
  const keepAsFile = async (content: Parameters<Receiver['attach']>[1]): Promise<ToolResult> => {
    const file = await call.attach({ name: 'reply', contentType: contentType || undefined }, content);
    return { output: `The reply is a file (${file.contentType}, ${file.size} bytes), kept as an artifact.` };
  };
  if (response.ok && response.body && !TEXT_TYPES.test(contentType)) return keepAsFile(response.body);
  const { bytes, truncated } = await readBody(response, MAX_REPLY_BYTES);
  const decoding = {
    transportLayerEncodingLabel: /charset="?([\w-]+)/i.exec(contentType)?.[1],
    defaultEncoding: 'utf8',
    maxBytes: BYTE_ORDER_MARK_BYTES,
  };
  if (response.ok && !truncated && /^utf-?8$/i.test(getEncoding(bytes, decoding)) && !isUtf8(bytes)) {
    const cause = 'It is not UTF-8 and names no other character set. Its bytes are kept as an artifact.';
    return { ...(await keepAsFile(bytes)), error: contentType ? badReply(cause) : undefined };
  }
  const output = decodeBuffer(bytes, decoding);
  const reply = await parseReply(call, output, !truncated && /json/i.test(contentType));
  const error = response.ok ? undefined : { code: 'http_error', message: `HTTP ${response.status}` };
  if ('fault' in reply) return { output, error: error ?? badReply(reply.fault), truncated };
  return { output, ...reply, error, truncated };
}
