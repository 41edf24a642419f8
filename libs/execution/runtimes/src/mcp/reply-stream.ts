import { MIB, Problem } from '#shared/contracts';
import { prepareMessage } from '../incoming-json/prepare-message.js';

const MAX_REPLY_BYTES = 20 * MIB;
const DATA_FIELD = 'data:';

async function prepareEventLine(tenantId: string, line: string): Promise<string> {
  return line.startsWith(DATA_FIELD)
    ? DATA_FIELD + (await prepareMessage(tenantId, line.slice(DATA_FIELD.length)))
    : line;
}

/** An MCP server's reply, capped, and with each message prepared before the SDK parses it. */
export function prepareReply(
  tenantId: string,
  response: Response,
  onRefusal: (error: unknown) => void,
  /** A stream that outlasts its request is capped by the message. */
  { isLasting = false } = {},
): Response {
  const isEventStream = /event-stream/i.test(response.headers.get('content-type') ?? '');
  async function* prepare(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    // An error page may be in any character set, and its status says more.
    const decoder = new TextDecoder('utf8', { fatal: response.ok });
    const decode = (chunk?: Uint8Array): string => {
      try {
        return decoder.decode(chunk, { stream: chunk !== undefined });
      } catch {
        throw new Problem('upstream_failed', "The MCP server's reply is not UTF-8.");
      }
    };
    let [size, pending] = [0, ''];
    try {
      for await (const chunk of body) {
        if ((size += chunk.length) > MAX_REPLY_BYTES)
          throw new Problem('too_large', `The MCP server's reply is over ${MAX_REPLY_BYTES} bytes.`);
        const text = decode(chunk);
        const end = isEventStream ? text.lastIndexOf('\n') + 1 : 0;
        const lines = end > 0 ? (pending + text.slice(0, end - 1)).split('\n') : [];
        pending = end > 0 ? text.slice(end) : pending + text;
        for (const [index, line] of lines.entries()) lines[index] = await prepareEventLine(tenantId, line);
        if (end > 0 && isLasting) size = pending.length;
        if (end > 0) yield Buffer.from(`${lines.join('\n')}\n`);
      }
      yield Buffer.from(
        await (isEventStream ? prepareEventLine : prepareMessage)(tenantId, pending + decode()),
      );
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      onRefusal(error);
    }
  }
  return new Response(
    response.body && ReadableStream.from(prepare(response.body as AsyncIterable<Uint8Array>)),
    response,
  );
}
