import { createPrivateKey, createPublicKey, hash, sign, verify, type KeyObject } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import type { AuditEntry, Checkpoint } from '#shared/contracts';

export const GENESIS_HASH = '0'.repeat(64);

/** The fixed start of a PKCS #8 Ed25519 key (RFC 8410); the 32-byte seed follows it. */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

/** SHA-256 of JSON with sorted keys. Unlike strict RFC 8785 it takes lone surrogates, as escapes. */
export function digestJson(value: unknown): string {
  return hash('sha256', stringify(value) ?? 'null');
}

export function entryHash(previous: string, entry: Omit<AuditEntry, 'hash'>): string {
  const { tenantId, seq, at, actor, action, callId, details } = entry;
  return digestJson({ previous, tenantId, seq, at, actor, action, callId, details });
}

type Head = Omit<Checkpoint, 'publicKey' | 'signature'>;

function signedBytes({ tenantId, seq, hash, at }: Head): Buffer {
  return Buffer.from(`skillyard-checkpoint-v1\n${tenantId}\n${seq}\n${hash}\n${at}`);
}

/** The end of an export. Signed separately, or any checkpoint could be passed off as the last. */
export interface ExportEnd {
  exportedAt: string;
  exportSignature: string;
}

function encodeExportEnd({ tenantId, seq, hash }: Head, exportedAt: string): Buffer {
  return Buffer.from(`skillyard-export-v1\n${tenantId}\n${seq}\n${hash}\n${exportedAt}`);
}

export class CheckpointSigner {
  readonly publicKey: string;
  private readonly privateKey: KeyObject;

  constructor(seed: Uint8Array) {
    this.privateKey = createPrivateKey({
      key: Buffer.concat([PKCS8_PREFIX, seed]),
      format: 'der',
      type: 'pkcs8',
    });
    this.publicKey = Buffer.from(this.privateKey.export({ format: 'jwk' }).x ?? '', 'base64url').toString(
      'hex',
    );
  }

  sign(head: Head): Checkpoint {
    const signature = sign(null, signedBytes(head), this.privateKey).toString('base64');
    return { ...head, publicKey: this.publicKey, signature };
  }

  close(head: Head, exportedAt: string): ExportEnd {
    const exportSignature = sign(null, encodeExportEnd(head, exportedAt), this.privateKey).toString('base64');
    return { exportedAt, exportSignature };
  }
}

function isValidSignature(publicKey: string, bytes: Buffer, signature: string): boolean {
  if (!/^[\da-f]{64}$/.test(publicKey)) return false;
  const x = Buffer.from(publicKey, 'hex').toString('base64url');
  const key = createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' });
  return verify(null, bytes, key, Buffer.from(signature, 'base64'));
}

export function isSignedBy(publicKey: string, checkpoint: Checkpoint): boolean {
  return (
    checkpoint.publicKey === publicKey &&
    isValidSignature(publicKey, signedBytes(checkpoint), checkpoint.signature)
  );
}

export function isExportEndSignedBy(
  publicKey: string,
  head: Head,
  { exportedAt, exportSignature }: ExportEnd,
): boolean {
  return isValidSignature(publicKey, encodeExportEnd(head, exportedAt), exportSignature);
}
