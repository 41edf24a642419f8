import { auditLineSchema, type AuditLine, type AuditVerdict, type Checkpoint } from '#contracts';
import { entryHash, GENESIS_HASH, isClosedBy, isSignedBy } from './chain.js';

/** What the verifier holds from outside the export. */
export interface Trust {
  publicKey?: string;
  checkpoint?: Checkpoint;
}

/** Reads an export's lines. One that is not a record comes out as null. */
export async function* parseAuditLines(
  lines: AsyncIterable<string> | Iterable<string>,
): AsyncGenerator<AuditLine | null> {
  for await (const line of lines) {
    const text = line.trim();
    if (!text) continue;
    try {
      yield auditLineSchema.parse(JSON.parse(text));
    } catch {
      yield null;
    }
  }
}

/** Checks a chain in one pass and constant memory, and names the first entry that cannot be trusted. */
export async function verifyChain(
  lines: AsyncIterable<AuditLine | null>,
  { publicKey, checkpoint: held }: Trust = {},
): Promise<AuditVerdict> {
  let key = publicKey?.toLowerCase() ?? held?.publicKey;
  let seq = 0;
  let hash = GENESIS_HASH;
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
    if (!line) return broken(seq + 1, `Entry ${seq + 1} cannot be read: its line is not an audit record.`);
    if (line.type === 'entry') {
      seq += 1;
      if (line.seq !== seq)
        return broken(seq, `Entry ${seq} is missing or out of order: entry ${line.seq} is in its place.`);
      hash = entryHash(hash, line);
      if (line.hash !== hash) return broken(seq, `Entry ${seq} was changed: it does not match its hash.`);
      if (held?.seq === seq && held.hash !== hash) {
        return broken(
          1,
          `Entries 1 to ${seq} do not match the checkpoint you gave: the chain was rewritten.`,
        );
      }
      closing = undefined;
      continue;
    }
    const { type, last, exportedAt = '', exportSignature = '', ...checkpoint } = line;
    key ??= checkpoint.publicKey;
    if (!isSignedBy(key, checkpoint)) {
      return broken(signedSeq + 1, `The checkpoint at entry ${checkpoint.seq} is not signed by the key.`);
    }
    if (checkpoint.seq > seq)
      return broken(seq + 1, `Entry ${seq + 1} is missing: a checkpoint covers up to ${checkpoint.seq}.`);
    if (checkpoint.hash !== hash) {
      return broken(
        signedSeq + 1,
        `Entries ${signedSeq + 1} to ${seq} do not match their checkpoint: they were rewritten.`,
      );
    }
    signedSeq = seq;
    const isClosed = last && isClosedBy(key, checkpoint, { exportedAt, exportSignature });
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
