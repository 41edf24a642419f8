import { asObject, type JsonObject } from '#shared/contracts';

/** By the host of the consent page. These give no refresh token unless asked, and Google only with a new consent. */
const OFFLINE_PARAMETERS = new Map<string, Record<string, string>>([
  ['accounts.google.com', { access_type: 'offline', prompt: 'consent' }],
  ['dropbox.com', { token_access_type: 'offline' }],
]);

/** How providers say that a refresh token will never work again: the standard, then GitHub, then Slack. */
export const WITHDRAWN_GRANT_ERRORS = [
  'invalid_grant',
  'bad_refresh_token',
  'invalid_refresh_token',
  'token_revoked',
];

/** The consent page's address, asking for offline access. Parameters already in the skill's address win. */
export function withOfflineAccess(authorizeUrl: string): URL {
  const url = new URL(authorizeUrl);
  const { searchParams } = url;
  const host = url.hostname.replace(/^www\./, '');
  for (const [name, value] of Object.entries(OFFLINE_PARAMETERS.get(host) ?? {})) {
    // Google refuses `prompt` beside its older spelling.
    const isSet = searchParams.has(name) || (name === 'prompt' && searchParams.has('approval_prompt'));
    if (!isSet) searchParams.set(name, value);
  }
  return url;
}

/** The part of a token reply that holds the token. Slack has a bot's at the top, and a user's in `authed_user`. */
export function findTokenFields(reply: JsonObject): JsonObject {
  return reply.access_token ? reply : asObject(reply.authed_user);
}
