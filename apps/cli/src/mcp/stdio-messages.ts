import type { Readable } from 'node:stream';
import { deserializeMessage, type JSONRPCMessage } from '@modelcontextprotocol/client';
import { findInexactNumber, markRoundedIntegers, readLines } from '#shared/contracts';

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

/** Not the SDK's transport, which rounds long integers. */
export async function* readMessages(input: Readable): AsyncGenerator<JSONRPCMessage> {
  for await (const line of readLines(input)) {
    const message = parseMessage(line);
    if (message) yield message;
  }
}
