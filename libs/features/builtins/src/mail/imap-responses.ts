import type { Transform } from 'node:stream';
import { KIB, Problem } from '#shared/contracts';

/** ImapFlow decodes the names, subjects and addresses of a response in one step. */
const MAX_DECODED_BYTES = 512 * KIB;

/** A response as ImapFlow's stream splits it: its lines, and apart from them its literals. */
interface RawResponse {
  payload: Buffer;
  literals: Buffer[];
}

const sumLengths = (buffers: Buffer[]): number => buffers.reduce((sum, { length }) => sum + length, 0);

/** Only a search's ids and a message's source may be larger, since neither is decoded here. */
function isQuickToDecode({ payload, literals }: RawResponse): boolean {
  if (payload.length + sumLengths(literals) <= MAX_DECODED_BYTES) return true;
  if (literals.length === 0) return /^\* E?SEARCH /i.test(payload.toString('latin1', 0, 10));
  if (literals.length > 1 || payload.length > MAX_DECODED_BYTES) return false;
  const line = payload.toString('latin1');
  return (
    /^\* \d+ FETCH /i.test(line) &&
    /BODY\[\](<\d+>)? \{/i.test(line) &&
    !/ENVELOPE|BODYSTRUCTURE|"/i.test(line)
  );
}

/** Keeps a response that would be slow to decode from ImapFlow, which then waits until it is closed. */
export function refuseSlowResponses(streamer: Transform, refuse: (problem: Problem) => void): void {
  const push = streamer.push.bind(streamer);
  streamer.push = (response: RawResponse | null): boolean => {
    if (!response || isQuickToDecode(response)) return push(response);
    refuse(new Problem('too_large', `The mail server sent headers of over ${MAX_DECODED_BYTES} bytes.`));
    return false;
  };
}
