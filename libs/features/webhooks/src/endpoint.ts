import { unescape } from 'node:querystring';
import { Webhook as Signer } from 'standardwebhooks';
import { z } from 'zod';
import type { Webhook } from '#platform/database';
import type { Keyring } from '#platform/keyring';
import { parseStored } from '#shared/contracts';
import { toSlackMessage } from './slack.js';

export const secretContext = (webhookId: string): string => `webhook/${webhookId}`;
export const headersEncryptionContext = (webhookId: string): string => `webhook-headers/${webhookId}`;

export type StoredEndpoint = Pick<
  Webhook,
  'tenantId' | 'id' | 'url' | 'format' | 'encryptedSecret' | 'encryptedHeaders' | 'auditSeq'
>;

export interface Credentials {
  secret: string;
  headers: Record<string, string>;
}

export async function decryptCredentials(keyring: Keyring, stored: StoredEndpoint): Promise<Credentials> {
  const { tenantId, id, encryptedSecret, encryptedHeaders } = stored;
  const secret = await keyring.decrypt(tenantId, secretContext(id), encryptedSecret);
  const headers = encryptedHeaders
    ? await keyring.decrypt(tenantId, headersEncryptionContext(id), encryptedHeaders)
    : '{}';
  return { secret, headers: parseStored(z.record(z.string(), z.string()), headers) };
}

/** A webhook with its credentials decrypted, which makes its requests. */
export class Endpoint {
  private constructor(
    readonly stored: StoredEndpoint,
    private readonly signer: Signer,
    private readonly headers: Record<string, string>,
  ) {}

  static async open(keyring: Keyring, stored: StoredEndpoint): Promise<Endpoint> {
    const { secret, headers } = await decryptCredentials(keyring, stored);
    return new Endpoint(stored, new Signer(secret), headers);
  }

  toRequest(eventId: string, payload: string): { url: URL; headers: Headers; body: string } {
    const now = new Date();
    const url = new URL(this.stored.url);
    const body = this.stored.format === 'slack' ? toSlackMessage(payload) : payload;
    const headers = new Headers({
      ...this.headers,
      'content-type': 'application/json',
      'webhook-id': eventId,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': this.signer.sign(eventId, now, body),
    });
    // `fetch` refuses an address with credentials.
    const credentials = unescape(`${url.username}:${url.password}`);
    url.username = url.password = '';
    if (credentials !== ':' && !headers.has('authorization'))
      headers.set('authorization', `Basic ${Buffer.from(credentials).toString('base64')}`);
    return { url, headers, body };
  }
}
