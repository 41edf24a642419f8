import { mapPaced, runPaced, TenantLimiter } from '#platform/process';
import { MIB } from '#shared/contracts';

/** The SDK serializes a message in one step, so text may take about as much of it as the largest blob. */
const MAX_ENCODED_CHARS = 64 * MIB;
/** The weights stand for the SDK's passes over the message, beside which converting bytes is quick. */
const SERIALIZING_WEIGHT = 3;
const CONVERSION_WEIGHT = 10;

/** A batch may ask for a hundred files at once. */
const reads = new TenantLimiter({ what: 'reads of files over MCP', perTenant: 1, maxWaiting: 1000 });

/** Runs `read` once the tenant's earlier reads have ended. */
export const readInTurn = <Result>(tenantId: string, read: () => Promise<Result>): Promise<Result> =>
  reads.run(tenantId, read);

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
