import type { IncomingMessage } from 'node:http';

/** A proxy appends its client's address to the header. Without a proxy, the sender would choose it. */
export function findClientAddress({ headers, socket }: IncomingMessage, trustProxy: boolean): string {
  const forwardedFor = trustProxy ? String(headers['x-forwarded-for'] ?? '') : '';
  return forwardedFor.split(',').at(-1)?.trim().slice(0, 45) || (socket.remoteAddress ?? '');
}
