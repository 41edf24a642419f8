import { parseCookie, stringifySetCookie } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Problem } from '#shared/contracts';
import type { SignInToken } from '#security/identity';

const CSRF_HEADER = 'x-requested-with';

export function readBearerToken({ headers }: FastifyRequest): string {
  const key = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  if (!key) throw new Problem('unauthenticated', 'Send a key in the header "Authorization: Bearer KEY".');
  return key;
}

/** Browsers share cookies between the ports of a host, and two installs may run side by side. */
const cookieName = ({ port }: FastifyRequest): string => `skillyard_session${port ? `_${port}` : ''}`;

export function readSessionToken(request: FastifyRequest): string | undefined {
  return parseCookie(request.headers.cookie ?? '')[cookieName(request)];
}

/** With no session, removes the cookie. */
export function setSessionCookie(reply: FastifyReply, session?: SignInToken): void {
  const cookie = stringifySetCookie({
    name: cookieName(reply.request),
    value: session?.token ?? '',
    expires: session?.expiresAt ?? new Date(0),
    path: '/',
    httpOnly: true,
    sameSite: 'strict',
    // Read from the Origin header, because TLS usually ends at a proxy.
    secure: reply.request.headers.origin?.startsWith('https:'),
  });
  reply.header('set-cookie', cookie);
}

/**
 * SameSite lets other ports and subdomains through, and any form can post a body that we read as JSON.
 * A page of another origin cannot add a header, though, since the gateway grants no CORS.
 */
export function assertNoCsrf({ method, headers }: FastifyRequest): void {
  const isForeign = ['same-site', 'cross-site'].includes(headers['sec-fetch-site'] ?? '');
  const isRead = method === 'GET' || method === 'HEAD';
  if (isForeign || !(isRead || headers[CSRF_HEADER])) {
    throw new Problem(
      'forbidden',
      "A session works only from the console's origin, and a change needs the header X-Requested-With.",
    );
  }
}
