import type { AuditEntry, AuditLine, AuditVerdict, Checkpoint } from '#shared/contracts';
import { entryHash, GENESIS_HASH, isExportEndSignedBy, isSignedBy } from './chain.js';

/** What the verifier holds from outside the export. */
export interface TrustAnchors {
  publicKey?: string;
  checkpoint?: Checkpoint;
}

/** How many inserted entries in a row can be told from a change to the entry after them. */
const RECENT_HASHES = 100;

/** Explains why an entry does not follow its predecessor. `recent` holds the preceding hashes, oldest first. */
function explainMismatch(
  entry: AuditEntry,
  recent: string[],
  signedSeq: number,
): [firstBadSeq: number, error: string] {
  const { seq } = entry;
  const skipped = recent.toReversed().findIndex((previous) => entryHash(previous, entry) === entry.hash);
  if (skipped > 0)
    return [seq - skipped, `Entry ${seq - skipped} was inserted: entry ${seq} follows the one before it.`];
  if ('unreadable' in entry.details) return [seq, `Entry ${seq} was changed: what is stored cannot be read.`];
  const error = `Entry ${seq} was changed: it does not match its hash.`;
  if (signedSeq === seq - 1) return [seq, error];
  // Hashes take no key, so an earlier edit with new hashes first shows here.
  return [
    seq,
    `${error} Or an earlier one was, with its hash: the chain is unconfirmed from entry ${signedSeq + 1} on.`,
  ];
}

/** Checks a chain in one pass and constant memory, and names the first entry that cannot be trusted. */
export async function verifyChain(
  lines: AsyncIterable<AuditLine | null>,
  { publicKey, checkpoint: held }: TrustAnchors = {},
): Promise<AuditVerdict> {
  let key = publicKey?.toLowerCase() ?? held?.publicKey;
  let seq = 0;
  let hash = GENESIS_HASH;
  const recent: string[] = [];
  let signedSeq = 0;
  let closing: { checkpoint: Checkpoint; exportedAt: string } | undefined;
  const broken = (firstBadSeq: number, error: string): AuditVerdict => ({
    intact: false,
    firstBadSeq,
    error,
  });

  if (held && !isSignedBy(key ?? '', held))
    return broken(1, 'The checkpoint you gave is not signed by the key.');
  for await (const line of lines) {
    if (!line)
      return broken(
        seq + 1,
        `Entry ${seq + 1} cannot be read: its line is not an audit record as Skillyard writes it.`,
      );
    if (line.type === 'entry') {
      seq += 1;
      if (closing) {
        const inserted = Math.max(line.seq, seq);
        return broken(inserted, `Entry ${inserted} was inserted: the chain ends at entry ${seq - 1}.`);
      }
      if (line.seq !== seq)
        return broken(seq, `Entry ${seq} is missing or out of order: entry ${line.seq} is in its place.`);
      if (recent.push(hash) > RECENT_HASHES) recent.shift();
      hash = entryHash(hash, line);
      if (line.hash !== hash) return broken(...explainMismatch(line, recent, signedSeq));
      if (held?.seq === seq && held.hash !== hash) {
        return broken(
          1,
          `Entries 1 to ${seq} do not match the checkpoint you gave: the chain was rewritten.`,
        );
      }
      continue;
    }
    const { type, last, exportedAt = '', exportSignature = '', ...checkpoint } = line;
    key ??= checkpoint.publicKey;
    if (!isSignedBy(key, checkpoint)) {
      return broken(signedSeq + 1, `The checkpoint at entry ${checkpoint.seq} is not signed by the key.`);
    }
    if (checkpoint.seq > seq)
      return broken(seq + 1, `Entry ${seq + 1} is missing: a checkpoint covers up to ${checkpoint.seq}.`);
    if (checkpoint.seq < seq)
      return broken(
        checkpoint.seq + 1,
        `Entry ${checkpoint.seq + 1} was inserted before the checkpoint at entry ${checkpoint.seq}.`,
      );
    if (checkpoint.hash !== hash) {
      return broken(
        signedSeq + 1,
        `Entries ${signedSeq + 1} to ${seq} do not match their checkpoint: they were rewritten.`,
      );
    }
    signedSeq = seq;
    const isClosed = last && isExportEndSignedBy(key, checkpoint, { exportedAt, exportSignature });
    closing = isClosed ? { checkpoint, exportedAt } : undefined;
  }
  if (held && held.seq > seq) {
    return broken(seq + 1, `Entry ${seq + 1} is missing: the checkpoint you gave covers up to ${held.seq}.`);
  }
  if (!closing)
    return broken(
      seq + 1,
      `The tail was cut at entry ${seq + 1}: the closing checkpoint is missing, or not signed as the last.`,
    );
  return { intact: true, entries: seq, ...closing };
}
