import { createPrivateKey, createPublicKey, hash, sign, verify, type KeyObject } from 'node:crypto';

/** The PKCS #8 form of an Ed25519 key is this prefix and the 32-byte seed. */
const SEED_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

/** FERAL signs the hex digits of the SHA-256, not its bytes. */
const toSignedMessage = (archive: Uint8Array): Buffer => Buffer.from(hash('sha256', archive));

export function deriveSigningKey(seed: Uint8Array): KeyObject {
  return createPrivateKey({ key: Buffer.concat([SEED_PREFIX, seed]), format: 'der', type: 'pkcs8' });
}

/** As 64 hex digits. */
export function exportPublicKey(key: KeyObject): string {
  return Buffer.from(key.export({ format: 'jwk' }).x ?? '', 'base64url').toString('hex');
}

/** In base64. */
export function signArchive(archive: Uint8Array, key: KeyObject): string {
  return sign(null, toSignedMessage(archive), key).toString('base64');
}

export function isSignedBy(archive: Uint8Array, signature: string, publicKey: string): boolean {
  if (!/^[\da-f]{64}$/.test(publicKey)) return false;
  const x = Buffer.from(publicKey, 'hex').toString('base64url');
  const key = createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' });
  return verify(null, toSignedMessage(archive), key, Buffer.from(signature, 'base64'));
}
