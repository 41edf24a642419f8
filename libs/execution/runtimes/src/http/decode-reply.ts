import { isUtf8 } from 'node:buffer';
import { decodeBuffer, getEncoding } from 'encoding-sniffer';
import type { RunningCall } from '#execution/calls';
import { runPaced } from '#platform/process';
import { MASK } from '#shared/contracts';

function countMasks(text: string): number {
  let count = 0;
  for (let at = text.indexOf(MASK); at >= 0; at = text.indexOf(MASK, at + MASK.length)) count++;
  return count;
}

/**
 * Decoding by the wrong character set changes a secret, which masking would then miss. Only such a reply is
 * masked first, since a mask among the bytes can break JSON or UTF-16. The text is still to be masked.
 */
export async function decodeReply(
  { tenant, scrubber }: Pick<RunningCall, 'tenant' | 'scrubber'>,
  bytes: Buffer,
  decoding: Parameters<typeof decodeBuffer>[1],
): Promise<string> {
  const decode = (given: Buffer): Promise<string> => runPaced(tenant.id, () => decodeBuffer(given, decoding));
  const text = await decode(bytes);
  if (scrubber.isEmpty || (getEncoding(bytes, decoding) === 'UTF-8' && isUtf8(bytes))) return text;
  const masked = await scrubber.bytes(bytes);
  if (masked.equals(bytes)) return text;
  const maskedText = await scrubber.json(text);
  const isChanged = await runPaced(
    tenant.id,
    () => countMasks(masked.toString('latin1')) > countMasks(maskedText),
  );
  return isChanged ? decode(masked) : text;
}
