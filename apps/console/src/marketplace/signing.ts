// The private key stays in the browser: only its public half and signatures leave this file.
import { FieldError } from '../api/error-wording';

const ALGORITHM = 'Ed25519';
const PEM = /-----BEGIN PRIVATE KEY-----([\w+/=\s]+)-----END PRIVATE KEY-----/;

export interface SigningKey {
  /** As 64 hex digits. */
  publicKey: string;
  /** Whether a text holds the private key. */
  isIn: (text: string) => boolean;
  sign: (archive: Blob) => Promise<string>;
}

const decodeBase64 = (text: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (char) => char.charCodeAt(0));
const encodeBase64 = (bytes: ArrayBuffer): string => btoa(String.fromCharCode(...new Uint8Array(bytes)));
const encodeHex = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');

function getSubtle(): SubtleCrypto {
  if (isSecureContext) return crypto.subtle;
  throw new Error('A browser signs only over HTTPS or on localhost. Use "skillyard marketplace" instead.');
}

/** In the form of the CLI's publisher.pem. */
export async function generatePem(): Promise<string> {
  const { privateKey } = await getSubtle().generateKey(ALGORITHM, true, ['sign', 'verify']);
  const body = encodeBase64(await getSubtle().exportKey('pkcs8', privateKey));
  return `-----BEGIN PRIVATE KEY-----\n${body}\n-----END PRIVATE KEY-----\n`;
}

export async function readSigningKey(pem: string): Promise<SigningKey> {
  const subtle = getSubtle();
  const body = PEM.exec(pem)?.[1]?.trim() ?? '';
  let key: CryptoKey;
  try {
    key = await subtle.importKey('pkcs8', decodeBase64(body), ALGORITHM, true, ['sign']);
  } catch {
    throw new FieldError({ path: 'key', message: 'must be an Ed25519 private key in PEM' });
  }
  const { x = '' } = await subtle.exportKey('jwk', key);
  return {
    publicKey: encodeHex(decodeBase64(x)),
    isIn: (text) => text.includes(body),
    async sign(archive) {
      const digest = encodeHex(new Uint8Array(await subtle.digest('SHA-256', await archive.arrayBuffer())));
      return encodeBase64(await subtle.sign(ALGORITHM, key, new TextEncoder().encode(digest)));
    },
  };
}
