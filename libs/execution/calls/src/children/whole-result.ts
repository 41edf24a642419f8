import { text } from 'node:stream/consumers';
import type { Blobs } from '#platform/storage';
import { MIB, withoutPrediction, type Artifact, type Call } from '#shared/contracts';
import { findOverflow, hasLostContent } from '#shared/dialects';

/** For a child's output, and likewise for its data. */
export const MAX_CHILD_RESULT_BYTES = 16 * MIB;

export interface WholeResult {
  output: string;
  /** Data that was too large to keep with the call, as text. */
  dataJson?: string;
  /** Part of the result is still missing. */
  truncated: boolean;
  /** The artifacts that were read. */
  loaded: Artifact[];
  /** The artifact that is over the limit. If there is one, none was read. */
  tooLarge?: Artifact;
}

/** A child's result, with the output and data that were too large to keep with the call. */
export async function loadWholeResult(blobs: Blobs, tenantId: string, call: Call): Promise<WholeResult> {
  const overflow = findOverflow(call);
  const dataFile = call.data === null && call.truncated ? overflow.data : undefined;
  const output = withoutPrediction(call.output, call.risk?.prediction);
  const files = [overflow.text, dataFile].filter((file) => file !== undefined);
  const tooLarge = files.find(({ size }) => size > MAX_CHILD_RESULT_BYTES);
  if (tooLarge) return { output, truncated: true, loaded: [], tooLarge };
  const read = async (file: Artifact | undefined): Promise<string | undefined> =>
    file && text(blobs.read(tenantId, file));
  return {
    output: (await read(overflow.text)) ?? output,
    dataJson: await read(dataFile),
    truncated: hasLostContent(call),
    loaded: files,
  };
}
