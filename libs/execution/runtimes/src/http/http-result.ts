import { getEncoding } from 'encoding-sniffer';
import { ReplyMemory } from '#platform/egress';
import type { ByteSource } from '#platform/storage';
import type { RunningCall, ToolResult } from '#execution/calls';
import { isUndecodable, KIB, MIB, Problem, type Artifact, type CallError } from '#shared/contracts';
import { runInThread, runPaced, runPacedLast, type JobFor } from '#platform/process';
import { decodeReply } from './decode-reply.js';
import { downloadName, isDownload } from './download-name.js';
import { readJsonReply, type compactJsonReply } from './json-reply.js';

const MAX_REPLY_BYTES = 10 * MIB;
const PREVIEW_CHARS = 2000;
const BYTE_ORDER_MARK_BYTES = 3;
const TEXT_TYPES =
  /^$|^text\/|^application\/[^;]*(json|\b(xml|yaml|toml|csv|sql|graphql|javascript|urlencoded|jwt)\b)/i;

const COMPACT_JSON: JobFor<typeof compactJsonReply> = {
  module: 'dist/libs/execution/runtimes/src/http/json-reply.js',
  name: 'compactJsonReply',
  timeoutMs: 30_000,
};

type ReceivingCall = Pick<
  RunningCall,
  'attach' | 'reserveMemory' | 'tenant' | 'signal' | 'scrubber' | 'maxDataBytes' | 'maxFileBytes'
>;

const badReply = (cause: string): CallError => ({
  code: 'bad_reply',
  message: `The reply cannot be read. ${cause}`,
});

/** A value that is too large to be a call's `data` is never built on the event loop. Other text is its own value. */
async function parseReply(
  call: ReceivingCall,
  text: string,
  isLabelledJson: boolean,
): Promise<Pick<ToolResult, 'data' | 'dataJson'> | { fault: string }> {
  const { tenant, signal, maxDataBytes } = call;
  const input = { text, isLabelledJson };
  if (text.length <= maxDataBytes) {
    await call.reserveMemory(text);
    return (await runPacedLast(tenant.id, () => readJsonReply(input))) ?? { data: text };
  }
  const reply = await runInThread(COMPACT_JSON, tenant.id, input, signal);
  if (!reply || 'fault' in reply || reply.dataJson.length > maxDataBytes) return reply ?? { data: text };
  await call.reserveMemory(reply.dataJson);
  return { data: await runPacedLast<unknown>(tenant.id, () => JSON.parse(reply.dataJson)) };
}

const describeFile = ({ id, name, contentType, size }: Artifact): string =>
  `The reply is a file, ${name} (${contentType}, ${size} bytes), kept as the artifact ${id}.`;

/** Stops reading once it has more than `maxBytes`, and leaves the rest to be read. An error whose body breaks off keeps its status. */
async function readStart(
  { body, ok }: Response,
  maxBytes: number,
  memory: ReplyMemory,
): Promise<{ chunks: Uint8Array[]; isWhole: boolean; fault?: string }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of (body?.values({ preventCancel: true }) ?? []) as AsyncIterable<Uint8Array>) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) break;
      await memory.add(chunk.length);
    }
  } catch (error) {
    if (ok || !(error instanceof Problem) || error.code !== 'upstream_failed') throw error;
    return { chunks, isWhole: false, fault: error.message };
  }
  return { chunks, isWhole: size <= maxBytes };
}

/** Turns an HTTP reply into a tool result. */
class Reply {
  readonly contentType: string;
  private readonly decoding;

  constructor(
    private readonly call: ReceivingCall,
    private readonly response: Response,
  ) {
    this.contentType = response.headers.get('content-type') ?? '';
    this.decoding = {
      transportLayerEncodingLabel: /charset="?([\w-]+)/i.exec(this.contentType)?.[1],
      defaultEncoding: 'utf8',
      maxBytes: BYTE_ORDER_MARK_BYTES,
    };
  }

  keep(content: ByteSource, { isMasked = false } = {}): Promise<Artifact> {
    const { call, response, contentType } = this;
    const name = downloadName(response, (text) => call.scrubber.text(text));
    return call.attach({ name, contentType: contentType || undefined, isMasked }, content);
  }

  /** Text that is too long to hold is streamed to an artifact, as far as a file may go. */
  async keepLongText(start: Uint8Array[]): Promise<ToolResult> {
    const { call, response } = this;
    const head = Buffer.concat(start, 64 * KIB);
    let room = call.maxFileBytes;
    async function* whole(): AsyncGenerator<Uint8Array> {
      yield* start.splice(0);
      yield* (response.body ?? []) as AsyncIterable<Uint8Array>;
    }
    // Masked before it is cut, since the cut may fall inside a secret.
    async function* withinLimit(): AsyncGenerator<Uint8Array> {
      for await (const chunk of call.scrubber.stream(whole())) {
        yield chunk.subarray(0, room);
        if ((room -= chunk.length) < 0) return;
      }
    }
    const file = await this.keep(withinLimit(), { isMasked: true });
    const loss = room < 0 ? ' That is only its start, since a file may be no larger.' : '';
    if (this.isUndecodable(head, { isCut: true }))
      return { ...this.describeUndecodable(file), truncated: room < 0 };
    const preview = call.scrubber
      .excerpt(call.scrubber.dropOpenEnd(await decodeReply(call, head, this.decoding)), PREVIEW_CHARS)
      .toWellFormed();
    return { output: `${describeFile(file)}${loss} It begins:\n${preview}`, truncated: true };
  }

  async read(bytes: Buffer, truncated: boolean): Promise<ToolResult> {
    const { call, response, contentType, decoding } = this;
    if (response.ok && this.isUndecodable(bytes)) return this.describeUndecodable(await this.keep(bytes));
    // Decoding loses the byte-order mark and the character set, and a download must be passed on as it came.
    if (response.ok && response.body && isDownload(response)) await this.keep(bytes);
    const text = await decodeReply(call, bytes, decoding);
    const output = truncated ? call.scrubber.dropOpenEnd(text) : text;
    const reply = await parseReply(call, output, !truncated && /json/i.test(contentType));
    const error = response.ok ? undefined : { code: 'http_error', message: `HTTP ${response.status}` };
    if ('fault' in reply) return { output, error: error ?? badReply(reply.fault), truncated };
    return { output, ...reply, error, truncated };
  }

  private isUndecodable(bytes: Buffer, { isCut = false } = {}): boolean {
    return isUndecodable(bytes, getEncoding(bytes, this.decoding), isCut);
  }

  private describeUndecodable(file: Artifact): ToolResult {
    const cause =
      'It is not UTF-8, or not in the other character set that it names. Its bytes are kept as an artifact.';
    const isError = this.contentType !== '' && !isDownload(this.response);
    return { output: describeFile(file), error: isError ? badReply(cause) : undefined };
  }
}

/**
 * A reply as a result: its text, and as `data` its JSON if it is JSON. A download, and whatever is not text,
 * becomes an artifact. Anything but a 2xx is a failure.
 */
export async function httpResult(call: ReceivingCall, response: Response): Promise<ToolResult> {
  const { ok, body } = response;
  const reply = new Reply(call, response);
  if (ok && body && !TEXT_TYPES.test(reply.contentType))
    return { output: describeFile(await reply.keep(body)) };
  const memory = new ReplyMemory(call.tenant.id, call.signal);
  try {
    const { chunks, isWhole, fault } = await readStart(response, MAX_REPLY_BYTES, memory);
    if (ok && !isWhole) return await reply.keepLongText(chunks);
    const bytes = await runPaced(call.tenant.id, () => Buffer.concat(chunks).subarray(0, MAX_REPLY_BYTES));
    const result = await reply.read(bytes, !isWhole);
    return fault ? { ...result, output: `[${fault}]\n${result.output}` } : result;
  } finally {
    memory.free();
    await body?.cancel().catch(() => undefined);
  }
}
