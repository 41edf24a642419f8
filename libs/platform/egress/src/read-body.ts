import type { ReplyMemory } from './reply-memory.js';

/** Reads at most `maxBytes` of a reply, and drops the connection if there is more. */
export async function readBody(
  response: Response,
  maxBytes: number,
  memory?: ReplyMemory,
): Promise<{ bytes: Buffer; truncated: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
    await memory?.add(chunk.length);
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, maxBytes)), truncated: size > maxBytes };
}
