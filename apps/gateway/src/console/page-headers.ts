const POLICY = [
  "default-src 'none'",
  "connect-src 'self'",
  "img-src 'self' data:",
  "font-src 'self'",
  "base-uri 'self'",
  "form-action 'none'",
  "frame-ancestors 'none'",
];

/** For pages that act with a session: they load nothing from elsewhere and cannot be framed. */
export function pageHeaders(...directives: string[]): Record<string, string> {
  return {
    'content-security-policy': [...POLICY, ...directives].join('; '),
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
  };
}
