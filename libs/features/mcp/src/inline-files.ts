import { mapPaced, runPaced, TenantLimiter } from '#platform/process';
import { KIB, measureChars, MIB, Problem } from '#shared/contracts';
import type { McpCaller } from './caller.js';

/** The SDK serializes a message in one step, so text may take about as much of it as the largest blob. */
const MAX_ENCODED_CHARS = 64 * MIB;
/** The weights stand for the SDK's passes over the message, beside which converting bytes is quick. */
const SERIALIZING_WEIGHT = 3;
const CONVERSION_WEIGHT = 10;
export const MAX_BATCH_CHARS = 32 * MIB;
const SMALL_READ_BYTES = 256 * KIB;

/** A batch may ask for a hundred files at once. */
const reads = new TenantLimiter({ what: 'reads of files over MCP', perTenant: 1, maxWaiting: 1000 });

/** The characters of files that were read for each HTTP request, so that none is read for a reply that is full. */
const repliedChars = new WeakMap<McpCaller, number>();

/** Runs `read` once the tenant's earlier reads have ended, unless the reply to the caller's batch is full. */
export function readInTurn<Contents>(caller: McpCaller, read: () => Promise<Contents>): Promise<Contents> {
  return reads.run(caller.principal.tenantId, async () => {
    const chars = repliedChars.get(caller) ?? 0;
    if (chars > MAX_BATCH_CHARS)
      throw new Problem(
        'too_large',
        'The reply to this batch is full. Read the file in a request of its own.',
      );
    const contents = await read();
    repliedChars.set(caller, chars + measureChars(contents));
    return contents;
  });
}

/** Like `readInTurn`, but a small read neither waits nor counts. */
export function readInTurnIfLarge<Contents>(
  caller: McpCaller,
  bytes: number,
  read: () => Promise<Contents>,
): Promise<Contents> {
  return bytes > SMALL_READ_BYTES ? readInTurn(caller, read) : read();
}

export const toBase64 = (tenantId: string, bytes: Buffer): Promise<string> =>
  runPaced(tenantId, () => bytes.toString('base64'), CONVERSION_WEIGHT);

export const toText = (tenantId: string, bytes: Buffer): Promise<string> =>
  runPaced(tenantId, () => bytes.toString(), CONVERSION_WEIGHT);

/** Whether text is short enough as JSON, where a control character takes six. */
export async function fitsAsText(tenantId: string, text: string): Promise<boolean> {
  const starts = Array.from({ length: Math.ceil(text.length / MIB) }, (_, index) => index * MIB);
  let chars = 0;
  const count = (start: number): void => {
    if (chars <= MAX_ENCODED_CHARS) chars += JSON.stringify(text.slice(start, start + MIB)).length;
  };
  await mapPaced(tenantId, starts, count, SERIALIZING_WEIGHT);
  return chars <= MAX_ENCODED_CHARS;
}
