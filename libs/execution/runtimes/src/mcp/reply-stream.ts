import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { ReplyMemory } from '#platform/egress';
import { runPaced, yieldToOtherTenants } from '#platform/process';
import { hasShortHost, MAX_HOST_CHARS, MIB, Problem } from '#shared/contracts';
import { prepareMessage } from '../incoming-json/prepare-message.js';

const MAX_REPLY_BYTES = 20 * MIB;
/** The SDK handles all the messages of a JSON array in one step. */
const MAX_BATCH_MESSAGES = 100;
/** Each line takes memory here, and the SDK joins them in one step. */
const MAX_EVENT_LINES = 250_000;

const tooLarge = (): Problem =>
  new Problem('too_large', `The MCP server's reply is over ${MAX_REPLY_BYTES} bytes.`);

async function* decode(response: Response, maxBytes: number, memory: ReplyMemory): AsyncGenerator<string> {
  // An error page may be in any character set, and its status says more.
  const decoder = new TextDecoder('utf8', { fatal: response.ok });
  const decodeChunk = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new Problem('upstream_failed', "The MCP server's reply is not UTF-8.");
    }
  };
  let size = 0;
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > maxBytes) throw tooLarge();
    await memory.add(chunk.length);
    yield decodeChunk(chunk);
  }
  yield decodeChunk();
}

/** Text that is no JSON array is left for the SDK to read or refuse. */
function countBatch(json: string): number {
  try {
    return /^\s*\[/.test(json) ? (JSON.parse(json) as unknown[]).length : 0;
  } catch {
    return 0;
  }
}

async function* prepareBody(tenantId: string, texts: AsyncIterable<string>): AsyncGenerator<string> {
  let body = '';
  for await (const text of texts) body += text;
  const prepared = await prepareMessage(tenantId, body);
  if ((await runPaced(tenantId, () => countBatch(prepared))) > MAX_BATCH_MESSAGES)
    throw new Problem('too_large', `The MCP server's reply holds over ${MAX_BATCH_MESSAGES} messages.`);
  yield prepared;
}

async function prepareEvent(tenantId: string, { id, event, data }: EventSourceMessage): Promise<string> {
  if (event === 'endpoint' && !hasShortHost(data))
    throw new Problem(
      'upstream_failed',
      `The MCP server's endpoint has a host of over ${MAX_HOST_CHARS} characters.`,
    );
  const prepared = (event ?? 'message') === 'message' ? await prepareMessage(tenantId, data) : data;
  const fields = Object.entries({ id, event, data: prepared.replaceAll('\n', '\ndata: ') });
  return `${fields.map(([name, value]) => (value === undefined ? '' : `${name}: ${value}\n`)).join('')}\n`;
}

/** Events are parsed and written again, since one message may span many lines. */
async function* prepareEvents(
  tenantId: string,
  texts: AsyncIterable<string>,
  memory: ReplyMemory,
): AsyncGenerator<string> {
  const parsed: (EventSourceMessage | number)[] = [];
  const parser = createParser({
    maxBufferSize: MAX_REPLY_BYTES,
    onEvent: (event) => parsed.push(event),
    onRetry: (ms) => parsed.push(ms),
    onError: ({ type }) => {
      if (type === 'max-buffer-size-exceeded') throw tooLarge();
    },
  });
  let [lines, tail] = [0, ''];
  const feed = (text: string): void => {
    // A line's start may be split between two chunks.
    const joined = tail + text;
    tail = joined.slice(-'data'.length);
    parser.feed(text);
    lines = parsed.some((item) => typeof item !== 'number')
      ? 0
      : lines + (joined.match(/[\r\n]data/g)?.length ?? 0);
    if (lines > MAX_EVENT_LINES)
      throw new Problem('too_large', `An event of the MCP server has over ${MAX_EVENT_LINES} lines.`);
  };
  for await (const text of texts) {
    await runPaced(tenantId, () => feed(text));
    for (const item of parsed.splice(0)) {
      // One chunk may hold thousands of items, each too quick to be counted.
      await yieldToOtherTenants(tenantId);
      if (typeof item === 'number') yield `retry: ${item}\n`;
      else {
        const event = await prepareEvent(tenantId, item);
        // The stream may now stay silent for long, and the parser holds only the rest of this chunk.
        memory.free();
        yield event;
      }
    }
  }
}

/** An MCP server's reply, capped, and with each message prepared before the SDK parses it. */
export function prepareReply(
  tenantId: string,
  response: Response,
  signal: AbortSignal,
  onRefusal: (error: unknown) => void,
  /** A stream that outlasts its request is capped by the message. */
  { isLasting = false } = {},
): Response {
  const isEventStream =
    response.ok && /^text\/event-stream/i.test(response.headers.get('content-type') ?? '');
  async function* prepare(): AsyncGenerator<Uint8Array> {
    const memory = new ReplyMemory(tenantId, signal);
    const texts = decode(response, isEventStream && isLasting ? Infinity : MAX_REPLY_BYTES, memory);
    try {
      for await (const text of (isEventStream ? prepareEvents : prepareBody)(tenantId, texts, memory))
        yield Buffer.from(text);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      onRefusal(error);
    } finally {
      memory.free();
    }
  }
  return new Response(response.body && ReadableStream.from(prepare()), response);
}
