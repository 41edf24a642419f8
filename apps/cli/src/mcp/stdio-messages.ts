import type { Readable } from 'node:stream';
import { deserializeMessage, type JSONRPCMessage } from '@modelcontextprotocol/client';
import { findInexactNumber, markRoundedIntegers } from '#shared/contracts';

// TypeScript's library does not declare it.
const { rawJSON } = JSON as unknown as { rawJSON: (text: string) => unknown };

function keepDigits(_: string, value: unknown, { source = '' }: { source?: string } = {}): unknown {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER ? rawJSON(source) : value;
}

/** Undefined for a line that is no message. A number that parsing would change is serialized again as it was written. */
function parseMessage(line: string): JSONRPCMessage | undefined {
  try {
    const message = deserializeMessage(markRoundedIntegers(line));
    return findInexactNumber(message) ? (JSON.parse(line, keepDigits) as JSONRPCMessage) : message;
  } catch {
    return undefined;
  }
}

/** Not the SDK's transport, which rounds long integers, nor `readline`, which also ends a line at U+2028. */
export async function* readMessages(input: Readable): AsyncGenerator<JSONRPCMessage> {
  let line = '';
  for await (const chunk of input.setEncoding('utf8') as AsyncIterable<string>) {
    const [first = '', ...others] = chunk.split('\n');
    line += first;
    for (const next of others) {
      const message = parseMessage(line);
      if (message) yield message;
      line = next;
    }
  }
}
