import { z } from 'zod';

/** DNS allows 253. The rest is room for a port and for percent-encoding. */
export const MAX_HOST_CHARS = 1024;

const AUTHORITY = /^[^a-z/\\]*(?:([a-z][a-z\d+.-]*):|[/\\]{2})[/\\]*([^/\\?#]*)/i;

/** Parsing a host that is not ASCII takes quadratic time in native code, which no deadline can stop. */
export function hasShortHost(text: string): boolean {
  if (text.length <= MAX_HOST_CHARS) return true;
  const [, scheme = '', authority = ''] = AUTHORITY.exec(text.replace(/[\t\n\r]+/g, '')) ?? [];
  // A file URL has no credentials.
  const hostStart = scheme.toLowerCase() === 'file' ? 0 : authority.lastIndexOf('@') + 1;
  return authority.length - hostStart <= MAX_HOST_CHARS;
}

/** `URL.parse` for text that a tenant or an upstream server wrote. An over-long host gives null. */
export function parseUrl(text: string, base?: string): URL | null {
  return hasShortHost(text) && hasShortHost(base ?? '') ? URL.parse(text, base) : null;
}

/** `z.url` for such text. */
export function buildUrlSchema(rules: { protocol: RegExp; normalize?: boolean }): z.ZodString {
  return z
    .string()
    .refine(hasShortHost, { error: `must have a host of at most ${MAX_HOST_CHARS} characters`, abort: true })
    .check(z.url(rules));
}
